package vars

import (
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// UnitSource returns the source of a Terragrunt unit's variables, whose origins name file. Wherever it stands among the
// sources, its inputs rank just below the environment, and its arguments (each a File or a Flag) just below the other sources.
func UnitSource(file string, inputs map[string]string, arguments []tfvars.Source) tfvars.Source {
	return bridge.UnitSource.(func(string, map[string]string, []tfvars.Source) tfvars.Source)(file, inputs, arguments)
}
