package terratestcompat

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// knownFields are the fields of Options that Config carries over, refuses by name, or does not need.
var knownFields = strings.Fields(`
	BackendConfig EnvVars Lock LockTimeout Logger MaxRetries MigrateState MixedVars NoColor NoStderr OutputMaxLineSize
	Parallelism PlanFilePath PluginDir Reconfigure RetryableTerraformErrors SetVarsAfterVarFiles SshAgent Stdin Targets
	TerraformBinary TerraformDir TimeBetweenRetries Upgrade VarFiles Vars WarningsAsErrors
	ExtraArgs.Apply ExtraArgs.Destroy ExtraArgs.Get ExtraArgs.Init ExtraArgs.Output ExtraArgs.Plan ExtraArgs.Show
	ExtraArgs.Validate ExtraArgs.WorkspaceDelete ExtraArgs.WorkspaceNew ExtraArgs.WorkspaceSelect`)

// refusals has an error for each field of Options that cannot carry over.
type refusals []error

func (r *refusals) add(field string, set bool, advice any) {
	if set {
		*r = append(*r, fmt.Errorf("cannot carry over Options.%s: %v", field, advice))
	}
}

// addUnknown refuses each field of a struct that is set and not known. A program may link a newer Terratest than ours.
func (r *refusals) addUnknown(prefix string, options reflect.Value) {
	for field, value := range options.Fields() {
		switch name := prefix + field.Name; {
		case name == "ExtraArgs":
			r.addUnknown(name+".", value)
		case field.IsExported() && !slices.Contains(knownFields, name):
			empty := value.IsZero() || (value.Kind() == reflect.Map || value.Kind() == reflect.Slice) && value.Len() == 0
			r.add(name, !empty, "this version of tfrunner does not know the field")
		}
	}
}
