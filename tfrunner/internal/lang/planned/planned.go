// Package planned gives the evaluator the objects of a plan or a state.
package planned

import (
	"encoding/json"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Attributes returns a function for eval.ObjectsFrom that gives objects as they will be after apply.
// What a mock made up is unknown, unless it is allowed.
func Attributes(plan *tfplan.Plan, allowMadeUp bool) func(address string) map[string]json.RawMessage {
	objects := sync.OnceValue(func() map[string]tfplan.Value { // a look-up in the plan would count as a check of the object
		all := map[string]tfplan.Value{}
		for _, c := range plan.Resources() {
			if c.Remains() && (allowMadeUp || c.Action != tfplan.Read) {
				all[c.Address.String()] = c.After
			}
		}
		return all
	})
	return func(address string) map[string]json.RawMessage {
		attributes := map[string]json.RawMessage{}
		for name, v := range objects()[address].Members() {
			if allowMadeUp {
				v = v.AllowMadeUp()
			}
			attributes[name], _ = tfplan.As[json.RawMessage](v) // nil if it is unknown
		}
		return attributes
	}
}
