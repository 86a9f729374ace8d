package checkout

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Hosted reports whether m has a cloud block or a remote backend. Its workspace is then on HCP Terraform or a
// service like it, which has no default workspace, may set variables of its own, and may execute the runs.
func Hosted(m *source.Module) bool {
	return slices.ContainsFunc(m.OfType("terraform"), func(settings *source.Block) bool {
		return slices.ContainsFunc(settings.Blocks, func(b *source.Block) bool {
			return b.Type == "cloud" || b.Type == "backend" && slices.Contains(b.Labels, "remote")
		})
	})
}

// ExplicitVariables renders only what the caller's sources set. Terraform finds the rest by itself, and what
// it is given in a file outranks the variables of a hosted workspace, as the module's own files must not.
func ExplicitVariables(vars *tfvars.Set) []byte {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(vars.Render(tfvars.JSON), &values) // it is an object
	maps.DeleteFunc(values, func(name string, _ json.RawMessage) bool {
		v, _ := vars.Variable(name)
		last := v.Origin
		if last.Layer == tfvars.FromDefault && len(v.Shadowed) > 0 { // a null that gave way to the default
			last = v.Shadowed[0].Origin
		}
		return last.Position == 0 || last.Layer == tfvars.FromEnv
	})
	rendered, _ := json.Marshal(values) // which were JSON a moment ago
	return rendered
}
