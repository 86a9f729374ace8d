package mockset

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// minResult is the length of the shortest string that is taken for a provider's result, such as a hash, and not for a default.
const minResult = 16

// spreadToResults marks what a real provider has computed from a made-up argument, such as the content_md5 of a file.
// It reports whether there was any.
func (m *marker) spreadToResults(tree *source.Tree, notes *mock.Notes) (found bool) {
	root := eval.Root(tree)
	self := &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: "self"}}}
	for _, c := range m.plan.Resources() {
		if notes.Mocks(c.Provider) || c.Provider == source.BuiltInProvider || guard.IsStateOnly(c.Provider) || m.run.mocks(c) {
			continue
		}
		at, declared := flow.SiteOf(root, c.Address)
		if !declared || !slices.ContainsFunc(partsOf(c.After), func(v tfplan.Value) bool { return errors.Is(v.Err(), tfplan.ErrMocked) }) {
			continue
		}
		origin, traced := firstOrigin(m.sources(at, self, nil, flow.Computed), madeUpInput.hidden)
		for name, v := range c.After.Members() {
			isResult := len(text(v)) >= minResult || v.Kind() == tfplan.Object && at.Block.OfType(name) == nil
			if !traced || !isResult || at.Block.Attrs[name] != nil || v.IsMadeUp() {
				continue
			}
			m.addSource(c, v, mock.Place{Path: tfaddr.Path{tfaddr.Name(name)}, Origin: origin})
			found = found || v.IsMadeUp()
		}
	}
	return found
}

// addSource marks a part of what an object will be, and notes it for those that read it.
func (m *marker) addSource(c *tfplan.Change, v tfplan.Value, place mock.Place) {
	m.mark(v, place.Advice())
	m.madeUp[c.Address.Block()] = append(m.madeUp[c.Address.Block()], madeUpValue{v, place})
}
