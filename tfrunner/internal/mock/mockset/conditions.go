package mockset

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/planned"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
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
		if origin, found := m.decider(at, result.Status != tfplan.StatusPass); found {
			m.markCondition(result.Address, origin.Advice())
		}
	}
}

// conditionsOf returns the assertions, preconditions and postconditions of a top-level block.
func conditionsOf(b *source.Block) (conditions []*source.Block) {
	for _, holder := range append(b.OfType("lifecycle"), b) {
		conditions = slices.Concat(conditions, holder.OfType("assert"), holder.OfType("precondition"), holder.OfType("postcondition"))
	}
	return conditions
}

// decider returns the origin of a made-up value that decides the conditions at a site, unless they have failed and would without it.
func (m *marker) decider(at flow.Site, failed bool) (_ madeup.Origin, found bool) {
	conditions := conditionsOf(at.Block)
	failsAnyway := failed && slices.ContainsFunc(conditions, func(b *source.Block) bool {
		return b.Attrs["condition"] != nil && at.Scope.Value(b.Attrs["condition"].Expr).RawEquals(cty.False)
	})
	for _, r := range m.reliances(at, conditions) {
		if r.Decides && !failsAnyway {
			return r.Origin, true
		}
	}
	return madeup.Origin{}, false
}

// ownReliances returns one for each of the module's own blocks whose conditions a made-up value decides in a run, since the engine
// shows no results of those. It decides the run only where that expects a check block to fail.
func (m *marker) ownReliances() (found []Reliance) {
	var expected []hcl.Traversal
	if list := m.run.Attrs["expect_failures"]; list != nil {
		expected = list.Expr.Variables()
	}
	for scope := range m.run.root.Scopes() {
		for _, b := range slices.Concat(scope.TypedBlocks(), scope.OfType("check"), scope.OfType("output")) {
			if conditionsOf(b) == nil || scope.Instances(b, 1) == nil {
				continue
			}
			address := scope.Prefix() + b.Ref().String()
			fails := slices.ContainsFunc(expected, func(reference hcl.Traversal) bool { return source.RefOf(reference).String() == address })
			if origin, decided := m.decider(flow.Site{Scope: scope.Any(b), Block: b}, fails); decided {
				found = append(found, Reliance{Origin: origin, Line: m.run.DefRange.Start.Line, Decides: fails && b.Type == "check", Of: address})
			}
		}
	}
	return found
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
