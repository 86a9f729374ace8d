package terratestcompat

import (
	"context"
	"maps"
	"os"
	"strings"

	"github.com/gruntwork-io/terratest/modules/terraform"

	"github.com/terraformrunner/terraform-runner/tfrunner"
)

// Options hands a sandbox to Terratest, with its variables, its state and its warm or mocked providers.
// They hold until the sandbox's variables or module change, or it is destroyed. What Terratest applies
// is destroyed with the sandbox; see [tfrunner.Runner.Handover]. Vars that the caller adds win.
func Options(ctx context.Context, sandbox *tfrunner.Runner) (*terraform.Options, error) {
	h, err := sandbox.Handover(ctx)
	if err != nil {
		return nil, err
	}
	return &terraform.Options{
		TerraformBinary:      h.Binary,
		TerraformDir:         h.Dir,
		VarFiles:             []string{h.VarFile},
		SetVarsAfterVarFiles: true,
		EnvVars:              changes(h.Env),
		Lock:                 true,
		NoColor:              true,
	}, nil
}

// changes returns what Terratest must lay over this process's environment to get the wanted one.
// It leaves out the rest, credentials included, because tests save their Options to disk.
func changes(wanted map[string]string) map[string]string {
	env := maps.Clone(wanted)
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		switch want, kept := wanted[name]; {
		case kept && want == value:
			delete(env, name)
		case !kept && name != "" && !strings.HasPrefix(name, "TF_VAR_"): // the variable file outranks those
			env[name] = "" // Terratest cannot unset it
		}
	}
	return env
}
