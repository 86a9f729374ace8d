package mockset

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// minPart is the length of the shortest made-up string that is looked for within others.
const minPart = 6

// spreadValues marks the arguments and outputs that made-up values have flowed into. A token shows
// in whatever holds it, but a made-up false or CIDR block can be followed only through the source.
func (m *marker) spreadValues(tree *source.Tree) {
	root := static.Root(tree, nil)
	for scope := range root.Scopes() {
		for _, b := range scope.Blocks {
			switch b.Type {
			case "resource", "data":
				m.spreadInto(site{scope: scope, block: b})
				m.noteCount(site{scope: scope, block: b})
			case "module":
				m.noteCount(site{scope: scope, block: b})
			}
		}
	}
	for name, value := range m.plan.Outputs() {
		if output := root.Block("output", name); output != nil && output.Attrs["value"] != nil {
			m.spread(site{scope: root}, output.Attrs["value"].Expr, nil, []tfplan.Value{value})
		}
	}
}

func (m *marker) spreadInto(at site) {
	var objects []tfplan.Value
	for _, c := range m.instances[blockAddress(at.scope, at.block)] {
		objects = append(objects, c.After)
	}
	for a := range arguments(at, at.block, nil) {
		values := objects
		for _, name := range a.path {
			values = membersNamed(values, name)
		}
		m.spread(a.site, a.expr, nil, values)
	}
	for _, name := range slices.AppendSeq(slices.Clone(documents), maps.Keys(echoes)) {
		self := &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: "self"}, hcl.TraverseAttr{Name: name}}}
		m.spread(at, self, nil, membersNamed(objects, name))
	}
}

// membersNamed returns one member of each object, or of each in a list of blocks.
func membersNamed(values []tfplan.Value, name string) (members []tfplan.Value) {
	for _, v := range values {
		if v.Kind() == tfplan.List {
			members = append(members, membersNamed(v.Elements(), name)...)
		} else {
			members = append(members, valuesAt(v, tfaddr.Path{tfaddr.Name(name)})...)
		}
	}
	return members
}

// A madeUpInput is a made-up value that an expression reads.
type madeUpInput struct {
	madeUpValue
	influence
}

func (m *marker) sources(inputs []input) (found []madeUpInput) {
	for _, in := range inputs {
		for _, v := range m.madeUp[in.block] {
			if in.reads(v.place.Path) {
				found = append(found, madeUpInput{v, in.influence})
			}
		}
	}
	return found
}

// hidden reports whether the value may decide the expression without showing in it.
func (in madeUpInput) hidden() bool {
	switch in.influence {
	case picked, copied:
		return !isDistinctive(in.Value)
	case compared:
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
func (m *marker) spread(at site, expr hcl.Expression, part selection, values []tfplan.Value) {
	values = slices.DeleteFunc(values, func(v tfplan.Value) bool { return v.Kind() == tfplan.Unknown })
	if len(values) == 0 {
		return
	}
	sources := m.sources(inputsOf(at, expr, part, copied))
	if len(sources) == 0 {
		return
	}
	sizeOrigin, sizeIsMadeUp := firstOrigin(m.sources(inputsOf(at, expr, selection{itsSize}.under(part...), compared)), madeUpInput.hidden)
	within := map[string][]tfplan.Value{}
	for _, v := range values {
		switch {
		case v.Kind() != tfplan.List && v.Kind() != tfplan.Object || len(part) == maxSteps:
			m.markFrom(v, sources)
		case sizeIsMadeUp:
			m.mark(v, madeup.Mark{Origin: sizeOrigin})
		case v.Kind() == tfplan.List:
			within[anyKey] = append(within[anyKey], v.Elements()...)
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
		m.mark(v, madeup.Mark{Origin: origin})
	} else if mark := copiesIn(text(v), sources); mark.Origin != (madeup.Origin{}) {
		m.mark(v, mark)
	} else if origin, found = firstOrigin(sources, func(in madeUpInput) bool { return in.influence == copied }); found {
		m.mark(v, madeup.Mark{Origin: origin}) // the provider has changed it, perhaps into a hash
	}
}

// copiesIn returns the mark for a string in which some of the sources show, or else the zero Mark.
func copiesIn(whole string, sources []madeUpInput) (mark madeup.Mark) {
	for _, source := range sources {
		for todo := []tfplan.Value{source.Value}; len(todo) > 0; todo = append(todo[1:], partsOf(todo[0])...) {
			switch part := text(todo[0]); {
			case part == "":
			case part == whole:
				return madeup.Mark{Origin: source.place.Origin}
			case strings.Contains(whole, part):
				mark = madeup.Mark{Origin: source.place.Origin, Parts: append(mark.Parts, part)}
			}
		}
	}
	return mark
}

// noteCount notes a block or a module call whose instances a made-up value decides.
func (m *marker) noteCount(at site) {
	t := newTracer()
	t.repetition(at)
	if origin, found := firstOrigin(m.sources(t.inputs), madeUpInput.hidden); found {
		m.record.Counts = append(m.record.Counts, madeup.Count{Origin: origin, Blocks: blocksUnder(at)})
	}
}

// blocksUnder returns the resource block at a site, or all those within a module call.
func blocksUnder(at site) (blocks []tfaddr.Address) {
	if at.block.Type != "module" {
		return []tfaddr.Address{blockAddress(at.scope, at.block)}
	}
	if child := at.scope.Child(at.block.Labels[0]); child != nil {
		for scope := range child.Scopes() {
			for _, b := range slices.Concat(scope.OfType("resource"), scope.OfType("data")) {
				blocks = append(blocks, blockAddress(scope, b))
			}
		}
	}
	return blocks
}
