package tfplan

import (
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A pair is an existing object, and another address at which the plan wants
// one just like it.
type pair struct {
	from *object
	to   *want
}

// pairs finds objects that the plan destroys or rewrites at one address while
// it wants the same at another.
func (c *content) pairs() []pair {
	var m matcher
	m.objects, m.wants = c.unsettled()

	// Look-alikes are told apart by their keys, then by their names too. Only a
	// test that includes the name is strict enough where arguments are unknown.
	anywhere := func(tfaddr.Address) string { return "" }
	namesake := func(a tfaddr.Address) string { return a.Name + keyText(a) }
	m.settle(false, anywhere, anywhere)
	m.settle(false, keyText, keyText)
	m.settle(true, namesake, namesake)

	// What is left of a module follows the objects that have found a place.
	successors := map[tfaddr.Module]tfaddr.Module{}
	for _, p := range m.pairs {
		successors[p.from.Address.Module] = p.to.Address.Module
	}
	m.settle(true, func(a tfaddr.Address) string {
		if successor, ok := successors[a.Module]; ok {
			a.Module = successor
		}
		return a.String()
	}, tfaddr.Address.String)
	return m.pairs
}

func keyText(a tfaddr.Address) string {
	var text strings.Builder
	for _, key := range keysOf(a) {
		text.WriteString(key.String())
	}
	return text.String()
}

// unsettled returns the objects that the plan does not leave as they are, and
// the wants that one of them may meet.
func (c *content) unsettled() (objects []*object, wants []*want) {
	changes := c.movable()
	if len(changes) == 0 {
		return nil, nil
	}
	config := c.config()
	blocks := config.blocks()
	wanted := func(change *Change) *want {
		return newWant(change, config.doc, blocks[change.Address.Block()].arguments)
	}
	for _, change := range changes {
		switch change.Action {
		case Create:
			wants = append(wants, wanted(change))
		case Delete:
			objects = append(objects, newObject(change))
		default:
			if o, w := newObject(change), wanted(change); !w.metBy(o) { // else it is in the right place, but tainted or the like
				objects, wants = append(objects, o), append(wants, w)
			}
		}
	}

	// Looking only among the objects with a want's rarest trait keeps this linear.
	having := map[trait][]*object{}
	for _, o := range objects {
		for _, t := range o.traits {
			having[t] = append(having[t], o)
		}
	}
	return objects, slices.DeleteFunc(wants, func(w *want) bool {
		w.alike = objects
		for _, t := range w.traits {
			w.alike = shorter(w.alike, having[t])
		}
		return len(w.alike) == 0
	})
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

// A matcher pairs objects with wants, in rounds.
type matcher struct {
	objects []*object
	wants   []*want // still unmet
	pairs   []pair
}

// A scope holds the objects and wants that may pair in one round.
type scope struct{ provider, typ, name string }

// settle pairs each want with the only object in its scope that meets it, unless
// another want has the same claim.
func (m *matcher) settle(evenWaiting bool, scopeOfObject, scopeOfWant func(tfaddr.Address) string) {
	if len(m.wants) == 0 {
		return
	}
	within := map[scope][]*object{}
	for _, o := range m.objects {
		if !o.taken {
			o.scope = scope{o.Provider, o.Address.Type, scopeOfObject(o.Address)}
			within[o.scope] = append(within[o.scope], o)
		}
	}
	sole, claims := map[*want]*object{}, map[*object]int{}
	for _, w := range m.wants {
		if evenWaiting || !w.waits {
			s := scope{w.Provider, w.Address.Type, scopeOfWant(w.Address)}
			sole[w] = w.soleAmong(shorter(w.alike, within[s]), s)
			claims[sole[w]]++
		}
	}
	m.wants = slices.DeleteFunc(m.wants, func(w *want) bool {
		o := sole[w]
		if o == nil || claims[o] > 1 {
			return false
		}
		m.pairs, o.taken = append(m.pairs, pair{o, w}), true
		return true
	})
}

// soleAmong returns the one free candidate in the scope that meets w, or nil.
func (w *want) soleAmong(candidates []*object, s scope) (sole *object) {
	const most = 512 // with more, nothing about w is distinctive
	if len(candidates) > most {
		return nil
	}
	for _, o := range candidates {
		if !o.taken && o.scope == s && w.metBy(o) {
			if sole != nil {
				return nil
			}
			sole = o
		}
	}
	return sole
}
