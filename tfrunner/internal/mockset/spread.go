package mockset

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/static"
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
			m.spread(site{scope: root}, output.Attrs["value"].Expr, []tfplan.Value{value}, nil)
		}
	}
}

func (m *marker) spreadInto(at site) {
	instances := m.instances[blockAddress(at.scope, at.block)]
	if len(instances) == 0 {
		return
	}
	for a := range arguments(at, at.block, nil) {
		if len(m.sources(inputsOf(a.site, a.expr))) == 0 {
			continue
		}
		var values []tfplan.Value
		for _, c := range instances {
			values = append(values, c.After)
		}
		for _, name := range a.path {
			values = membersNamed(values, name)
		}
		m.spread(a.site, a.expr, values, nil)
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

// A valueSet holds the made-up values that an expression reads, and the parts within them.
type valueSet struct {
	strings map[string]madeup.Origin
	others  []madeUpValue
	decider madeup.Origin // of one that the expression is surely computed from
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

func newValueSet(sources []madeUpInput) valueSet {
	set := valueSet{strings: map[string]madeup.Origin{}}
	var add func(v madeUpValue)
	add = func(v madeUpValue) {
		if v.Kind() == tfplan.String {
			set.strings[text(v.Value)] = v.place.Origin
		} else if parts := partsOf(v.Value); len(parts) > 0 || !slices.ContainsFunc(set.others, func(o madeUpValue) bool { return o.Equal(v.Value) }) {
			set.others = append(set.others, v)
			for _, part := range parts {
				add(madeUpValue{part, v.place})
			}
		}
	}
	for _, s := range sources {
		// Nothing equals a made-up id that would not equal the real one.
		if add(s.madeUpValue); s.influence == surely || s.influence == compared && !madeup.Identifies(text(s.Value)) {
			set.decider = s.place.Origin
		}
	}
	return set
}

// spread marks what is made up in the values of the part of expr that names select.
func (m *marker) spread(at site, expr hcl.Expression, values []tfplan.Value, names []string) {
	sources := m.sources(inputsOf(at, expr, names...))
	if len(sources) == 0 {
		return
	}
	set, members := newValueSet(sources), map[string][]tfplan.Value{}
	for _, v := range values {
		switch {
		case m.markCopies(v, set):
		case set.decider != madeup.Origin{}:
			m.mark(v, madeup.Mark{Origin: set.decider})
			continue
		}
		for name, member := range v.Members() {
			members[name] = append(members[name], member)
		}
	}
	for name, values := range members {
		if len(names) < maxNames {
			m.spread(at, expr, values, append(slices.Clip(names), name))
		}
	}
}

// markCopies marks where made-up values show in v, and reports whether any does. It leaves the members of v to its caller.
func (m *marker) markCopies(v tfplan.Value, set valueSet) bool {
	if v.Kind() == tfplan.String {
		return m.markString(v, set)
	}
	if i := slices.IndexFunc(set.others, func(o madeUpValue) bool { return o.Equal(v) }); i >= 0 {
		m.mark(v, madeup.Mark{Origin: set.others[i].place.Origin})
		return true
	}
	found := false
	for todo := v.Elements(); len(todo) > 0; todo = todo[1:] {
		found = m.markCopies(todo[0], set) || found
		todo = slices.AppendSeq(todo, maps.Values(todo[0].Members()))
	}
	return found
}

func (m *marker) markString(v tfplan.Value, set valueSet) bool {
	whole := text(v)
	if origin, found := set.strings[whole]; found {
		m.mark(v, madeup.Mark{Origin: origin})
		return true
	}
	var mark madeup.Mark
	for part, origin := range set.strings {
		if len(part) >= minPart && strings.Contains(whole, part) {
			mark = madeup.Mark{Origin: origin, Parts: append(mark.Parts, part)}
		}
	}
	if mark.Parts != nil {
		m.mark(v, mark)
	}
	return mark.Parts != nil
}

// noteCount notes a block or a module call whose instances a made-up value decides.
func (m *marker) noteCount(at site) {
	for _, name := range []string{"count", "for_each"} {
		if at.block.Attrs[name] == nil {
			continue
		}
		sources := m.sources(inputsOf(at, at.block.Attrs[name].Expr))
		origin := newValueSet(sources).decider
		for _, s := range sources {
			if name == "for_each" && s.Kind() == tfplan.List && s.place.Kind == "data" { // such as toset(zones.names)
				origin = s.place.Origin
			}
		}
		if origin != (madeup.Origin{}) {
			m.record.Counts = append(m.record.Counts, madeup.Count{Origin: origin, Blocks: blocksUnder(at)})
		}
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
