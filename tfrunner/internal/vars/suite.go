package vars

import (
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// ForSuite returns the setting that wins for each name, as a JSON variable file and environment variables, for the
// engine's test command. That command gives each run its own module and variables, so nothing is converted, no variable
// is required, and none need be declared. Text stays text, in the environment.
// Dir holds the files that are loaded automatically. It fails only if a source cannot be read.
func ForSuite(dir string, sources ...tfvars.Source) (file []byte, env tfvars.Env, err error) {
	return bridge.ForSuite.(func(string, []tfvars.Source) ([]byte, tfvars.Env, error))(dir, sources)
}
