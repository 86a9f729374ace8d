package planfile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/schemacache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/choose"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/interrupt"
)

// showPlan has Terraform turn a saved plan into JSON, and returns the data directory in which that worked.
// It works on a private copy, as the plan may have come through a pipe.
func showPlan(ctx context.Context, dir string, saved []byte) (_ []byte, dataDir string, err error) {
	ctx, stop := interrupt.Context(ctx) // the copy holds secrets, and must not be left
	defer stop()
	binary, err := choose.ForDir(ctx, dir)
	if err != nil {
		return nil, "", err
	}
	file, err := os.CreateTemp("", "tfrunner-*.tfplan")
	if err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, os.Remove(file.Name())) }()
	_, err = file.Write(saved)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, "", err
	}
	tf := engine.Terraform{Binary: binary.Path, Version: binary.Version, Tofu: binary.OpenTofu, Dir: dir, Env: engine.Overlay(nil)}
	var first error
	for _, dataDir := range dataDirs(dir) {
		tf := tf.WithEnv(map[string]string{"CHECKPOINT_DISABLE": "1", "TF_IN_AUTOMATION": "1", "TF_DATA_DIR": dataDir}) // as for a plan, whose schemas it then shares
		tf, attachment := schemacache.Attach(ctx, tf, dataDir, os.TempDir(), func() *providers.Usage { return schemacache.TypesIn(saved) })
		data, err := tf.Capture(ctx, "show", "-json", "-no-color", file.Name())
		if err = errors.Join(err, attachment.Close()); err == nil || ctx.Err() != nil {
			return data, dataDir, err
		}
		first = cmp.Or(first, err)
	}
	return nil, "", first
}

// dataDirs returns the directories that init may have filled for the module in dir: Terraform's own,
// and then those within it that "tfrunner plan" makes for each set of backend settings.
func dataDirs(dir string) []string {
	own, _ := filepath.Abs(fspath.From(dir, cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform")))
	dirs := []string{own}
	names, _ := fs.Glob(os.DirFS(own), "tfrunner-*")
	for _, name := range names {
		dirs = append(dirs, filepath.Join(own, name))
	}
	return dirs
}
