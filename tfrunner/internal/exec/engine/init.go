package engine

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Init runs init, with the given files of backend configuration.
func (tf Terraform) Init(ctx context.Context, backendFiles ...string) error {
	cli, err := tfexec.NewTerraform(tf.Dir, tf.Binary)
	if err != nil {
		return err
	}
	if err := tf.setEnv(cli); err != nil {
		return err
	}
	var stderr strings.Builder
	cli.SetStderr(&stderr)

	var options []tfexec.InitOption
	for _, file := range backendFiles {
		options = append(options, tfexec.BackendConfig(file))
	}
	if err := cli.Init(ctx, options...); err != nil {
		return failure(ctx, "init", err, nil, stderr.String())
	}
	return nil
}

// InitInWorkspace is Init with TF_WORKSPACE, which terraform-exec drops. Most backends
// then insist that the workspace exists already.
func (tf Terraform) InitInWorkspace(ctx context.Context, backendFiles ...string) error {
	args := []string{"init", "-no-color", "-input=false", "-var-file=" + tf.VarFile}
	for _, file := range backendFiles {
		args = append(args, "-backend-config="+file)
	}
	_, err := tf.Capture(ctx, args...)
	return err
}

// setEnv fills the map after SetEnv has taken it: SetEnv refuses TF_VAR_, TF_CLI_ARGS_ and
// TF_REATTACH_PROVIDERS, and terraform-exec has no other way to give init its variables.
func (tf Terraform) setEnv(cli *tfexec.Terraform) error {
	env := map[string]string{}
	err := cli.SetEnv(env)
	maps.Copy(env, tf.Env)
	if tf.VarFile != "" {
		env["TF_CLI_ARGS_init"] += " " + Quote("-var-file="+tf.VarFile)
	}
	if path, level := tf.Env["TF_LOG_PATH"], tf.Env["TF_LOG"]; path != "" && level != "" {
		err = errors.Join(err, cli.SetLogPath(path), cli.SetLog(level))
	}
	return err
}

// Quote makes text one word for a POSIX shell, and for TF_CLI_ARGS.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
