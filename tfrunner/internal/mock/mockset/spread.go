package mockset

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// minPart is the length of the shortest made-up string that is looked for within others.
const minPart = 6

// spreadValues marks the arguments and outputs that made-up values have flowed into. A token shows
// in whatever holds it, but a made-up false or CIDR block can be followed only through the source.
func (m *marker) spreadValues(tree *source.Tree) {
	root := eval.Root(tree)
	self := &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: "self"}}}
	for scope := range root.Scopes() {
		for _, b := range slices.Concat(scope.TypedBlocks(), scope.OfType("module")) {
			at := flow.Site{Scope: scope, Block: b}
			if m.noteCount(at); b.Type == "resource" || b.Type == "data" {
				var objects []tfplan.Value
				for _, c := range m.instances[at.Address()] {
					objects = append(objects, c.After)
				}
				m.spread(at, self, nil, objects)
			}
		}
	}
	for name, value := range m.plan.Outputs() {
		if output := root.Resolve(source.Ref{Kind: "output", Name: name}); output != nil && output.Attrs["value"] != nil {
			m.spread(flow.Site{Scope: root}, output.Attrs["value"].Expr, nil, []tfplan.Value{value})
		}
	}
}

// spreadToLookups marks what a data source has read back from an object of its type, where a made-up value
// had flowed into that. It reports whether there was any.
func (m *marker) spreadToLookups() (found bool) {
	byType := map[string][]*tfplan.Change{}
	for _, c := range m.plan.Resources() {
		if c.Address.Mode == tfaddr.Managed {
			byType[c.Address.Type] = append(byType[c.Address.Type], c)
		}
	}
	for _, c := range m.plan.Resources() {
		if c.Address.Mode != tfaddr.Data || byType[c.Address.Type] == nil {
			continue
		}
		for name, v := range c.After.Members() {
			path := tfaddr.Path{tfaddr.Name(name)}
			if v.IsMadeUp() || !v.IsKnown() || !slices.ContainsFunc(byType[c.Address.Type], func(own *tfplan.Change) bool {
				original := own.After.Walk(path)
				return errors.Is(original.Err(), tfplan.ErrMocked) && (len(partsOf(v)) > 0 || original.AllowMadeUp().Equal(v))
			}) {
				continue
			}
			origin := madeup.Origin{Kind: string(mock.DataSource), Type: c.Address.Type, Attribute: name}
			if m.mark(v, origin.Advice()); v.IsMadeUp() {
				m.madeUp[c.Address.Block()] = append(m.madeUp[c.Address.Block()], madeUpValue{v, mock.Place{Path: path, Origin: origin}})
				found = true
			}
		}
	}
	return found
}

// A madeUpInput is a made-up value that an expression reads.
type madeUpInput struct {
	madeUpValue
	flow.Influence
}

// sources returns the made-up values of other blocks that a part of expr reads. If the trace is not complete, it may read any.
func (m *marker) sources(at flow.Site, expr hcl.Expression, part flow.Part, how flow.Influence) (found []madeUpInput) {
	reads, complete := m.reads(flow.Route{Influence: how}, at, expr, part, nil)
	for _, r := range reads {
		if r.Block != nil && r.Block == at.Block && r.Scope.Frame == at.Scope.Frame {
			continue
		}
		for _, v := range r.in.madeUp[holderOf(r.Read)] {
			if r.Part.Meets(v.place.Path) {
				found = append(found, madeUpInput{v, r.Influence})
			}
		}
	}
	if !complete {
		found = append(found, madeUpInput{m.anyMadeUp(), flow.Computed})
	}
	return found
}

// anyMadeUp returns the same one in every run. There must be one.
func (m *marker) anyMadeUp() madeUpValue {
	first := slices.MinFunc(slices.Collect(maps.Keys(m.madeUp)), func(a, b tfaddr.Address) int { return strings.Compare(a.String(), b.String()) })
	return m.madeUp[first][0]
}

// hidden reports whether the value may decide the expression without showing in it.
func (in madeUpInput) hidden() bool {
	switch in.Influence {
	case flow.Picked, flow.Copied:
		return !isDistinctive(in.Value)
	case flow.Compared:
		return !madeup.Identifies(text(in.Value)) // nothing equals a made-up id that would not equal the real one
	default:
		return true
	}
}

// isDistinctive reports whether v is, or holds only, strings that are long enough to be found in a copy.
func isDistinctive(v tfplan.Value) bool {
	if parts := partsOf(v); len(parts) > 0 {
		return !slices.ContainsFunc(parts, func(part tfplan.Value) bool { return !isDistinctive(part) })
	}
	return len(text(v)) >= minPart
}

// firstOrigin returns that of the first source that passes a test, and whether there is one.
func firstOrigin(sources []madeUpInput, test func(madeUpInput) bool) (madeup.Origin, bool) {
	if i := slices.IndexFunc(sources, test); i >= 0 {
		return sources[i].place.Origin, true
	}
	return madeup.Origin{}, false
}

// spread marks what is made up in the values that a part of expr has.
func (m *marker) spread(at flow.Site, expr hcl.Expression, part flow.Part, values []tfplan.Value) {
	values = slices.DeleteFunc(values, func(v tfplan.Value) bool { return v.Kind() == tfplan.Unknown || v.Kind() == tfplan.Absent })
	if len(values) == 0 {
		return
	}
	sources := m.sources(at, expr, part, flow.Copied)
	if len(sources) == 0 {
		return
	}
	sizeOrigin, sizeIsMadeUp := firstOrigin(m.sources(at, expr, append(slices.Clip(part), flow.Size), flow.Compared), madeUpInput.hidden)
	within := map[string][]tfplan.Value{}
	for _, v := range values {
		switch {
		case v.Kind() != tfplan.List && v.Kind() != tfplan.Object || len(part) == flow.MaxSteps:
			m.markFrom(v, sources)
		case sizeIsMadeUp:
			m.mark(v, sizeOrigin.Advice())
		case v.Kind() == tfplan.List:
			within[flow.AnyKey] = append(within[flow.AnyKey], v.Elements()...)
		default:
			for name, member := range v.Members() {
				within[name] = append(within[name], member)
			}
		}
	}
	for step, values := range within {
		m.spread(at, expr, append(slices.Clip(part), step), values)
	}
}

// markFrom marks a value whose expression reads the sources, unless it plainly owes them nothing.
func (m *marker) markFrom(v tfplan.Value, sources []madeUpInput) {
	origin, found := firstOrigin(sources, func(in madeUpInput) bool { return in.hidden() || len(partsOf(v)) > 0 })
	if found {
		m.mark(v, origin.Advice())
	} else if origin, parts := copiesIn(text(v), sources); origin != (madeup.Origin{}) {
		m.mark(v, origin.Advice(), parts...)
	} else if origin, found = firstOrigin(sources, func(in madeUpInput) bool { return in.Influence == flow.Copied }); found {
		m.mark(v, origin.Advice()) // the provider has changed it, perhaps into a hash
	}
}

// copiesIn returns the origin of a source that shows in a string, if one does, and unless it is the whole string the parts that do.
func copiesIn(whole string, sources []madeUpInput) (origin madeup.Origin, parts []string) {
	for _, source := range sources {
		for todo := []tfplan.Value{source.Value}; len(todo) > 0; todo = append(todo[1:], partsOf(todo[0])...) {
			switch part := text(todo[0]); {
			case part == "":
			case part == whole:
				return source.place.Origin, nil
			case strings.Contains(whole, part):
				origin, parts = source.place.Origin, append(parts, part)
			}
		}
	}
	return origin, parts
}

// noteCount notes a block or a module call whose instances a made-up value decides.
func (m *marker) noteCount(at flow.Site) {
	attr := at.Block.Repetition()
	if attr == nil {
		return
	}
	part, how := flow.Part{}, flow.Computed
	if attr.Name == "for_each" {
		part, how = flow.Part{flow.Size}, flow.Compared
	}
	if origin, found := firstOrigin(m.sources(at, attr.Expr, part, how), madeUpInput.hidden); found {
		m.markCount(origin.Advice(), blocksUnder(at))
	}
}

// blocksUnder returns the resource block at a site, or all those within a module call.
func blocksUnder(at flow.Site) (blocks []tfaddr.Address) {
	if at.Block.Type != "module" {
		return []tfaddr.Address{at.Address()}
	}
	if child := at.Scope.Child(at.Block.Labels[0]); child != nil {
		for scope := range child.Scopes() {
			for _, b := range slices.Concat(scope.OfType("resource"), scope.OfType("data")) {
				blocks = append(blocks, flow.Site{Scope: scope, Block: b}.Address())
			}
		}
	}
	return blocks
}
