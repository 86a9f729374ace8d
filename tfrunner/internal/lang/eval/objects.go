package eval

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// maxObjects is the number of instances from which a block is unknown.
const maxObjects = 10_000

// ObjectsFrom returns a function for [Evaluator.Objects] that takes an object's attributes, as JSON, from a plan
// or a state. An attribute that is nil is unknown, and so is an object that has none.
func ObjectsFrom(attributesOf func(address string) map[string]json.RawMessage) func(*Scope, *source.Block) cty.Value {
	return func(s *Scope, b *source.Block) cty.Value {
		return s.Collect(b, maxObjects, func(key tfaddr.Key) cty.Value {
			if b.Type == "module" {
				return s.Instance(b, key).Enter(b).Outputs()
			}
			address := b.Ref().String() + key.String()
			for m := s.Frame; m.Parent != nil; m = m.Parent.Frame {
				if m.Parent.Maybe {
					return cty.DynamicVal
				}
				address = m.Call.Ref().String() + m.Parent.key.String() + "." + address
			}
			attributes := map[string]cty.Value{}
			for name, text := range attributesOf(address) {
				attributes[name] = fromJSON(text)
			}
			if len(attributes) == 0 {
				return cty.DynamicVal
			}
			return cty.ObjectVal(attributes)
		})
	}
}

// Outputs returns those of a module as one object. It is unknown if s is nil.
func (s *Scope) Outputs() cty.Value {
	if s == nil {
		return cty.DynamicVal
	}
	outputs := map[string]cty.Value{}
	for _, output := range s.OfType("output") {
		if value := output.Attrs["value"]; value != nil {
			outputs[output.Labels[0]] = s.Value(value.Expr)
		}
	}
	return cty.ObjectVal(outputs)
}
