package vars

import (
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// ForSuite returns the setting that wins for each name, as a JSON variable file and environment variables, for the
// engine's test command. That command gives each run its own module and variables, so nothing is converted, no variable
// is required, and none need be declared. Text stays text, in the environment, where ephemeral values go too.
// It fails only if a source cannot be read.
func ForSuite(module *source.Module, dir string, sources ...tfvars.Source) (file []byte, env tfvars.Env, err error) {
	return bridge.ForSuite.(func(*source.Module, string, []tfvars.Source) ([]byte, tfvars.Env, error))(module, dir, sources)
}
