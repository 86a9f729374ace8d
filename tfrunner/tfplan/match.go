package tfplan

import (
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A pair is an existing object, and another address at which the plan wants
// one just like it.
type pair struct{ from, to *likeness }

// likeness is what is known of an object, flattened for comparing.
type likeness struct {
	*Change
	// leaves maps a path to the JSON of the string, number or bool there. Zero
	// values are left out: providers write them and null for one another.
	leaves map[string]string
	open   []string // paths at which anything will do
	waits  bool     // an argument is unknown, so it may turn out to be anything
}

func (l *likeness) add(path string, v Value) {
	switch v.Kind() {
	case Unknown:
		l.open = append(l.open, path)
	case List:
		for i, element := range v.Elements() {
			l.add(path+tfaddr.Index(i).String(), element)
		}
	case Object:
		for _, f := range v.fields() {
			l.add(path+tfaddr.Name(f.name).String(), f.value)
		}
	case Bool, Number, String:
		if text := string(v.raw()); text != "false" && text != "0" && text != `""` {
			l.leaves[path] = text
		}
	}
}

func existing(c *Change) *likeness {
	l := &likeness{Change: c, leaves: map[string]string{}}
	l.add("", c.Before)
	return l
}

// wanted returns what the configuration asks for at the address of c. An update
// carries over the computed attributes of the object that is there now, so
// those say nothing about which object is meant.
func wanted(c *Change, config *document, arguments span) *likeness {
	l := &likeness{Change: c, leaves: map[string]string{}}
	before := c.Before.Members()
	for _, f := range c.After.fields() {
		path := tfaddr.Name(f.name).String()
		argument := config.member(arguments, f.name)
		if c.Action == Update && argument == (span{}) && arguments != (span{}) && f.value.Equal(before[f.name]) {
			l.open = append(l.open, path)
			continue
		}
		l.add(path, f.value)
		l.waits = l.waits || !f.value.IsKnown() && config.member(argument, "references") != span{}
	}
	return l
}

// metBy reports whether the existing object is what l asks for.
func (l *likeness) metBy(object *likeness) bool {
	for path, value := range l.leaves {
		if object.leaves[path] != value {
			return false
		}
	}
	for path := range object.leaves {
		if l.leaves[path] == "" && !slices.ContainsFunc(l.open, func(open string) bool { return strings.HasPrefix(path, open) }) {
			return false
		}
	}
	return true
}

// pairs finds objects that the plan destroys or rewrites at one address while
// it wants the same at another.
func (c *content) pairs() []pair {
	objects, wants := c.unsettled()
	var pairs []pair
	settle := func(ready []*likeness, scope func(*likeness) string) {
		found := uniquePairs(objects, ready, scope)
		paired := map[*likeness]bool{}
		for _, p := range found {
			paired[p.from], paired[p.to] = true, true
		}
		isPaired := func(l *likeness) bool { return paired[l] }
		objects, wants = slices.DeleteFunc(objects, isPaired), slices.DeleteFunc(wants, isPaired)
		pairs = append(pairs, found...)
	}
	known := func() []*likeness {
		return slices.DeleteFunc(slices.Clone(wants), func(l *likeness) bool { return l.waits })
	}
	// Look-alikes are told apart by their keys, then by their names too. Only a
	// test that includes the name is strict enough where arguments are unknown.
	settle(known(), func(*likeness) string { return "" })
	settle(known(), func(l *likeness) string { return keyText(l.Address) })
	settle(wants, func(l *likeness) string { return l.Address.Name + keyText(l.Address) })

	// What is left of a module follows the objects that have found a place.
	successors := map[tfaddr.Module]tfaddr.Module{}
	for _, p := range pairs {
		successors[p.from.Address.Module] = p.to.Address.Module
	}
	settle(wants, func(l *likeness) string {
		a := l.Address
		if successor, ok := successors[a.Module]; ok && l.Action == Delete {
			a.Module = successor
		}
		return a.String()
	})
	return pairs
}

func keyText(a tfaddr.Address) string {
	var text strings.Builder
	for _, key := range keysOf(a) {
		text.WriteString(key.String())
	}
	return text.String()
}

// unsettled returns the objects that the plan does not leave as they are, and
// the objects that it wants and does not have.
func (c *content) unsettled() (objects, wants []*likeness) {
	// Flattening is costly, so first find the types in which a pair can be.
	loses, gains, rebuilds := map[string]bool{}, map[string]bool{}, map[string]bool{}
	var changes []*Change
	for _, change := range c.resources {
		typ, action := change.Address.Type, change.Action
		if change.Deposed != "" || change.Importing || !slices.Contains([]Action{Create, Update, Replace, Delete}, action) {
			continue
		}
		changes = append(changes, change)
		loses[typ] = loses[typ] || action != Create
		gains[typ] = gains[typ] || action != Delete
		rebuilds[typ] = rebuilds[typ] || action != Update
	}
	var blocks map[tfaddr.Address]declaration
	for _, change := range changes {
		if typ := change.Address.Type; !loses[typ] || !gains[typ] || !rebuilds[typ] {
			continue
		}
		if blocks == nil {
			blocks = c.config().blocks()
		}
		object, want := existing(change), wanted(change, c.config().doc, blocks[change.Address.Block()].arguments)
		switch {
		case change.Action == Create:
			wants = append(wants, want)
		case change.Action == Delete:
			objects = append(objects, object)
		case !want.metBy(object): // else it is in the right place, but tainted or the like
			objects, wants = append(objects, object), append(wants, want)
		}
	}
	return objects, wants
}

// uniquePairs pairs each want with the object in its scope that meets it, where
// neither has a rival. Indexing objects by their leaves keeps this linear.
func uniquePairs(objects, wants []*likeness, scope func(*likeness) string) []pair {
	const mostCandidates = 256 // with more, nothing about a want is distinctive
	type entry struct{ group, path, value string }
	groupOf := func(l *likeness) string { return l.Provider + " " + l.Address.Type + " " + scope(l) }
	if len(wants) == 0 {
		return nil
	}

	index := map[entry][]*likeness{}
	for _, object := range objects {
		group := groupOf(object)
		index[entry{group: group}] = append(index[entry{group: group}], object)
		for path, value := range object.leaves {
			index[entry{group, path, value}] = append(index[entry{group, path, value}], object)
		}
	}

	var pairs []pair
	claims := map[*likeness]int{}
	for _, want := range wants {
		group := groupOf(want)
		candidates := index[entry{group: group}]
		for path, value := range want.leaves {
			if fewer := index[entry{group, path, value}]; len(fewer) < len(candidates) {
				candidates = fewer
			}
		}
		if len(candidates) > mostCandidates {
			continue
		}
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(object *likeness) bool { return !want.metBy(object) })
		for _, object := range candidates {
			claims[object]++
		}
		if len(candidates) == 1 {
			pairs = append(pairs, pair{candidates[0], want})
		}
	}
	return slices.DeleteFunc(pairs, func(p pair) bool { return claims[p.from] > 1 })
}
