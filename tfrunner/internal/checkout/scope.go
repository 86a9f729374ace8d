package checkout

import (
	"encoding/json"
	"sync"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// plannedScope returns the scope of a root module in which variables and objects have the values that a plan gives them.
// The variable file supplies the ephemeral ones, which no plan holds.
func plannedScope(tree *source.Tree, plan *tfplan.Plan, variables []byte) *eval.Scope {
	instances := sync.OnceValue(func() map[string][]*tfplan.Change {
		byBlock := map[string][]*tfplan.Change{}
		for _, c := range plan.Resources() {
			if block := c.Address.Block(); c.Remains() && block.Module == c.Address.Module {
				byBlock[block.String()] = append(byBlock[block.String()], c)
			}
		}
		return byBlock
	})
	e := eval.New(tree)
	unknown := e.Objects
	e.Objects = func(s *eval.Scope, b *source.Block) cty.Value {
		if b.Type == "module" && b.Repetition() == nil && s.Calls[b.Labels[0]] != nil {
			return outputsOf(s.Enter(b))
		} else if found := instances()[s.Prefix()+b.Ref().String()]; found != nil {
			return eval.Gather(b, objectsOf(found))
		}
		return unknown(s, b)
	}
	planned, given := plan.Variables(), eval.Files(variables)
	return e.Root(func(name string) (cty.Value, bool) {
		declared := tree.Resolve(source.Ref{Kind: "variable", Name: name})
		if value, ok := planned[name]; ok && declared.Literal("ephemeral") != "true" {
			return known(value), true
		} else if given == nil {
			return cty.NilVal, false
		}
		return given(name)
	})
}

func outputsOf(module *eval.Scope) cty.Value {
	outputs := map[string]cty.Value{}
	for _, b := range module.OfType("output") {
		if attr := b.Attrs["value"]; attr != nil {
			outputs[b.Labels[0]] = module.Value(attr.Expr)
		}
	}
	return cty.ObjectVal(outputs)
}

// objectsOf returns the planned objects of one block, by their keys.
func objectsOf(instances []*tfplan.Change) map[tfaddr.Key]cty.Value {
	objects := map[tfaddr.Key]cty.Value{}
	for _, c := range instances {
		attributes := map[string]cty.Value{}
		for name, value := range c.After.Members() {
			attributes[name] = known(value)
		}
		objects[c.Address.Key] = cty.ObjectVal(attributes)
	}
	return objects
}

// known converts a value, which is unknown as a whole if any part is.
func known(v tfplan.Value) cty.Value {
	var value ctyjson.SimpleJSONValue
	if text, err := tfplan.As[json.RawMessage](v); err != nil || value.UnmarshalJSON(text) != nil {
		return cty.DynamicVal
	}
	return value.Value
}
