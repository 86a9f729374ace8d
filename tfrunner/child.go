package tfrunner

import (
	"errors"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
)

// markSecretOutputs lets a child module run in a sandbox as it does for a caller. Only in a root module must an output
// that holds a secret say so. It reports whether it has marked any that a failed plan names, so that another may pass.
func (r *Runner) markSecretOutputs(planned error) (marked bool) {
	in := *r.inputs.Load()
	failure, failed := errors.AsType[*Error](planned)
	if !failed || r.reader().inPlace || in.unit != nil || !replica.IsChild(in.tree.Module) {
		return false
	}
	for _, d := range failure.Diagnostics {
		name, isOutput := strings.CutPrefix(d.Address, "output.")
		if isOutput && d.Summary == "Output refers to sensitive values" && replica.MarkSensitive(r.Dir(), name) == nil {
			d.Severity, d.Summary = SeverityWarning, "Taken as sensitive, as it is for a caller"
			d.Detail = "To run as a root module, it needs sensitive = true."
			in.unitWarnings, marked = append(slices.Clip(in.unitWarnings), d), true
			r.obs.diagnose("plan", []Diagnostic{d})
		}
	}
	r.inputs.Store(&in)
	return marked
}
