package mockset

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/planned"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// sure returns the root module's scope in the plan, with all that is made up unknown.
func (m *marker) sure(tree *source.Tree) *eval.Scope {
	e := eval.New(tree)
	e.Objects = eval.ObjectsFrom(planned.Attributes(m.plan, false))
	return e.Root(m.variables)
}

// markConditions marks the results of the check blocks, preconditions and postconditions that a made-up value decides.
// A variable's validation is left out: it is about what a caller may pass, and real ids and names are what it is written for.
func (m *marker) markConditions(tree *source.Tree) {
	modules := map[tfaddr.Module]*eval.Scope{"": m.sure(tree)}
	for _, result := range m.plan.CheckResults() {
		address, err := tfaddr.Parse(result.Address)
		if err != nil || result.Status == tfplan.StatusUnknown && !m.plan.IsState() { // a state lacks what only the plan checked
			continue
		}
		at, declared := instanceOf(modules, address)
		if !declared {
			continue
		}
		var conditions []*source.Block
		for _, holder := range append(at.Block.OfType("lifecycle"), at.Block) {
			conditions = slices.Concat(conditions, holder.OfType("assert"), holder.OfType("precondition"), holder.OfType("postcondition"))
		}
		failsAnyway := result.Status != tfplan.StatusPass && slices.ContainsFunc(conditions, func(b *source.Block) bool {
			return b.Attrs["condition"] != nil && at.Scope.Value(b.Attrs["condition"].Expr).RawEquals(cty.False)
		})
		reliances := m.reliances(at, conditions)
		if i := slices.IndexFunc(reliances, func(r Reliance) bool { return r.Decides }); i >= 0 && !failsAnyway {
			m.markCondition(result.Address, reliances[i].Advice())
		}
	}
}

// instanceOf returns the site of a check block, an output or one instance of an object. It adds to the scopes of modules.
func instanceOf(modules map[tfaddr.Module]*eval.Scope, address tfaddr.Address) (flow.Site, bool) {
	scope, calls := modules[""], address.Module.Calls()
	for i, call := range calls {
		module := tfaddr.ModuleOf(calls[:i+1]...)
		if block := scope.Resolve(source.Ref{Kind: "module", Name: call.Name}); block != nil && modules[module] == nil {
			modules[module] = scope.Instance(block, call.Key).Enter(block)
		}
		if scope = modules[module]; scope == nil {
			return flow.Site{}, false
		}
	}
	if block := scope.Resolve(source.Ref{Kind: address.Type, Name: address.Name}); block != nil { // it is no object
		return flow.Site{Scope: scope, Block: block}, true
	}
	at, declared := flow.SiteOf(scope, tfaddr.Address{Mode: address.Mode, Type: address.Type, Name: address.Name})
	if declared {
		self := scope.Named(at.Block.Ref())
		if name, named := address.Key.Name(); named {
			self, _ = hcl.Index(self, cty.StringVal(name), nil) // unknown if it fails
		} else if index, indexed := address.Key.Index(); indexed {
			self, _ = hcl.Index(self, cty.NumberIntVal(int64(index)), nil)
		}
		at.Scope = scope.Instance(at.Block, address.Key).With("self", self)
	}
	return at, declared
}
