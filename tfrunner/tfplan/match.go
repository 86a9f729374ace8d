package tfplan

import (
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A pair is an existing object, and another address at which the plan asks for one just like it.
type pair struct {
	from   *object
	to     *target
	edited bool // the two are only alike
}

// pairs finds objects that the plan destroys or rewrites at one address while
// it asks for the same at another.
func (c *content) pairs() []pair {
	var m matcher
	m.objects, m.targets = c.moveEnds()

	// Objects with the same attributes are told apart by their keys, then by their names too.
	// Only a round that includes the name can afford to be lenient.
	anywhere := func(tfaddr.Address) string { return "" }
	nameAndKeys := func(a tfaddr.Address) string { return a.Name + keyText(a) }
	m.pairRound(exact, anywhere, anywhere)
	m.pairRound(exact, keyText, keyText)
	m.pairRound(withUnknown, nameAndKeys, nameAndKeys)
	m.pairRound(withOmitted, nameAndKeys, nameAndKeys)

	// The rest of a module is sought in the module that its paired objects moved to.
	newModules := map[tfaddr.Module]tfaddr.Module{}
	for _, p := range m.pairs {
		newModules[p.from.Address.Module] = p.to.Address.Module
	}
	m.pairRound(withOmitted, func(a tfaddr.Address) string {
		if newModule, ok := newModules[a.Module]; ok {
			a.Module = newModule
		}
		return a.String()
	}, tfaddr.Address.String)

	// A block that is gone may have been edited as it was renamed.
	gone := slices.DeleteFunc(slices.Clone(m.objects), func(o *object) bool { return o.declared })
	m.objects, m.targets = gone, slices.DeleteFunc(m.targets, func(t *target) bool { return t.Action != Create })
	for _, t := range m.targets {
		t.candidates = gone
	}
	m.pairRound(withEdits, nameAndKeys, nameAndKeys)
	m.pairRound(withEdits, keyText, keyText)
	return m.pairs
}

func keyText(a tfaddr.Address) string {
	var text strings.Builder
	for _, key := range keysOf(a) {
		text.WriteString(key.String())
	}
	return text.String()
}

// moveEnds returns the objects that the plan destroys or rewrites, and the targets that it asks for.
func (c *content) moveEnds() (objects []*object, targets []*target) {
	changes := c.movable()
	if len(changes) == 0 {
		return nil, nil
	}
	config := c.config()
	blocks := config.blocks()
	for _, change := range changes {
		block, declared := blocks[change.Address.Block()]
		arguments := Value{doc: config.doc, data: block.arguments}
		switch change.Action {
		case Create:
			targets = append(targets, newTarget(change, arguments))
		case Delete:
			objects = append(objects, newObject(change, declared))
		default:
			if o, t := newObject(change, true), newTarget(change, arguments); !t.matches(o, exact) { // else it is in the right place, but tainted or the like
				objects, targets = append(objects, o), append(targets, t)
			}
		}
	}

	// Looking only among the objects with a target's rarest value keeps this linear.
	withHash := map[valueHash][]*object{}
	for _, o := range objects {
		for _, h := range o.hashes {
			withHash[h] = append(withHash[h], o)
		}
	}
	for _, t := range targets {
		t.candidates = objects
		for _, h := range t.hashes {
			t.candidates = shorter(t.candidates, withHash[h])
		}
	}
	return objects, targets
}

// movable returns the changes that can be one end of a move: creates, deletes,
// and what happens under a count, in types that both lose and gain an object.
func (c *content) movable() []*Change {
	loses, gains, rebuilds := map[string]bool{}, map[string]bool{}, map[string]bool{}
	var changes []*Change
	for _, change := range c.resources {
		typ, action := change.Address.Type, change.Action
		shifts := (action == Update || action == Replace) && slices.ContainsFunc(keysOf(change.Address), isIndex)
		if change.Deposed != "" || change.Importing || action != Create && action != Delete && !shifts {
			continue
		}
		changes = append(changes, change)
		loses[typ] = loses[typ] || action != Create
		gains[typ] = gains[typ] || action != Delete
		rebuilds[typ] = rebuilds[typ] || action != Update
	}
	return slices.DeleteFunc(changes, func(change *Change) bool {
		typ := change.Address.Type
		return !loses[typ] || !gains[typ] || !rebuilds[typ]
	})
}

func isIndex(key tfaddr.Key) bool {
	_, ok := key.Index()
	return ok
}

func shorter(a, b []*object) []*object {
	if len(b) < len(a) {
		return b
	}
	return a
}

// A matcher pairs objects with targets, in rounds.
type matcher struct {
	objects []*object
	targets []*target // not paired yet
	pairs   []pair
}

// A leniency says how far a target may fall short of describing its object. Each includes those before it.
type leniency int

const (
	exact       leniency = iota
	withUnknown          // some of its arguments are unknown
	withOmitted          // the object has lists or nested blocks that it leaves out
	withEdits            // some of its arguments differ
)

// A scope holds the objects and targets that may pair in one round.
type scope struct{ provider, typ, name string }

// pairRound pairs each target with the only object in its scope that matches it, unless
// that object is the only match of another target too.
func (m *matcher) pairRound(l leniency, scopeOfObject, scopeOfTarget func(tfaddr.Address) string) {
	if len(m.targets) == 0 {
		return
	}
	within := map[scope][]*object{}
	for _, o := range m.objects {
		if !o.paired {
			o.scope = scope{o.Provider, o.Address.Type, scopeOfObject(o.Address)}
			within[o.scope] = append(within[o.scope], o)
		}
	}
	only, claims := map[*target]*object{}, map[*object]int{}
	for _, t := range m.targets {
		if len(t.candidates) > 0 && (l >= withUnknown || !t.hasUnknown) {
			s := scope{t.Provider, t.Address.Type, scopeOfTarget(t.Address)}
			only[t] = t.onlyMatch(shorter(t.candidates, within[s]), s, l)
			claims[only[t]]++
		}
	}
	m.targets = slices.DeleteFunc(m.targets, func(t *target) bool {
		o := only[t]
		if o == nil || claims[o] > 1 {
			return false
		}
		m.pairs, o.paired = append(m.pairs, pair{o, t, l == withEdits}), true
		return true
	})
}

// onlyMatch returns the only unpaired candidate in the scope that matches t, or nil.
func (t *target) onlyMatch(candidates []*object, s scope, l leniency) (only *object) {
	const most, mostAlike = 512, 32 // with more, nothing about t is distinctive
	if len(candidates) > most || l == withEdits && len(candidates) > mostAlike {
		return nil
	}
	for _, o := range candidates {
		if !o.paired && o.scope == s && t.matches(o, l) {
			if only != nil {
				return nil
			}
			only = o
		}
	}
	return only
}
