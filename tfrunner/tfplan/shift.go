package tfplan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// keysOf returns the keys of an address, one for each level: every module call,
// then the resource.
func keysOf(a tfaddr.Address) []tfaddr.Key {
	var keys []tfaddr.Key
	for _, call := range a.Module.Calls() {
		keys = append(keys, call.Key)
	}
	return append(keys, a.Key)
}

// withKey returns a with another key at level.
func withKey(a tfaddr.Address, level int, key tfaddr.Key) tfaddr.Address {
	if calls := a.Module.Calls(); level < len(calls) {
		calls[level].Key = key
		a.Module = tfaddr.ModuleOf(calls...)
	} else {
		a.Key = key
	}
	return a
}

// shiftLevel returns the level of the one count index in which two addresses differ.
func shiftLevel(from, to tfaddr.Address) (int, bool) {
	fromKeys, toKeys := keysOf(from), keysOf(to)
	for level := range min(len(fromKeys), len(toKeys)) {
		if isIndex(fromKeys[level]) && isIndex(toKeys[level]) && fromKeys[level] != toKeys[level] {
			return level, withKey(from, level, toKeys[level]) == to
		}
	}
	return 0, false
}

// shiftFinder writes one suggestion for each counted block whose instances shift.
type shiftFinder struct {
	*content
	slots map[int]map[tfaddr.Address][]*Change // by level, then by address without the key there
	done  map[string]bool
}

func (f *shiftFinder) suggest(p pair, level int) (Suggestion, bool) {
	block := f.addressUpTo(withKey(p.from.Address, level, tfaddr.Key{}), level)
	// Updates alone may be instances that trade settings on purpose.
	if f.done[block] || p.from.Action == Update && p.to.Action == Update {
		return Suggestion{}, false
	}
	f.done[block] = true

	siblings := f.siblings(p.from.Address, level)
	keyedBy, names := pickKeyArgument(siblings, p.to)
	s := Suggestion{Cause: IndexShift, Explanation: fmt.Sprintf(
		"%s: count indexes shift, so what is now %s is remade as %s; replace count with for_each, keyed by %s, and add these moved blocks",
		block, keysOf(p.from.Address)[level], keysOf(p.to.Address)[level], cmp.Or(keyedBy, "each instance's present index"))}
	for i, sibling := range siblings {
		key := keysOf(sibling.Address)[level]
		index, _ := key.Index()
		name := strconv.Itoa(index)
		if names != nil {
			name = names[i]
		}
		s.Moves = append(s.Moves, MovedBlock{block + key.String(), block + tfaddr.Name(name).String()})
	}
	return s, true
}

// addressUpTo returns the part of an address that ends at level, masked.
func (f *shiftFinder) addressUpTo(a tfaddr.Address, level int) string {
	if calls := a.Module.Calls(); level < len(calls) {
		a = tfaddr.Address{Module: tfaddr.ModuleOf(calls[:level+1]...)}
	}
	return f.endpoint(a)
}

// siblings returns the existing objects that differ from a only in the index at level.
func (f *shiftFinder) siblings(a tfaddr.Address, level int) []*Change {
	if f.slots[level] == nil {
		slots := map[tfaddr.Address][]*Change{}
		for _, c := range f.resources {
			keys := keysOf(c.Address)
			if level >= len(keys) || c.Deposed != "" || c.Before.Kind() != Object {
				continue
			}
			if isIndex(keys[level]) {
				slot := withKey(c.Address, level, tfaddr.Key{})
				slots[slot] = append(slots[slot], c)
			}
		}
		f.slots[level] = slots
	}
	return f.slots[level][withKey(a, level, tfaddr.Key{})]
}

// pickKeyArgument picks the argument of t that best tells objects apart, and returns
// its path and its value in each. It prefers a name, then the shortest text.
func pickKeyArgument(objects []*Change, t *target) (path string, names []string) {
	type candidate struct {
		path tfaddr.Path
		rank int
	}
	var candidates []candidate
	var collect func(path tfaddr.Path, v Value)
	collect = func(path tfaddr.Path, v Value) {
		for _, f := range v.fields() {
			if len(path) > 0 || !slices.Contains(t.computed, f.name) {
				collect(append(path, tfaddr.Name(f.name)), f.value)
			}
		}
		for i, element := range v.Elements() {
			collect(append(path, tfaddr.Index(i)), element)
		}
		if v.Kind() == String && len(path) > 0 {
			rank := len(v.raw())
			if name, _ := path[len(path)-1].Name(); strings.HasSuffix(strings.ToLower(name), "name") {
				rank = 0
			}
			candidates = append(candidates, candidate{slices.Clone(path), rank})
		}
	}
	collect(nil, t.After)
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(len(a.path), len(b.path)))
	})
	for _, c := range candidates {
		if names := distinctNames(objects, c.path); names != nil {
			return t.secrets().maskPath(c.path), names
		}
	}
	return "", nil
}

// distinctNames returns the string at path in each object, or nil unless they
// all differ and none is secret.
func distinctNames(objects []*Change, path tfaddr.Path) []string {
	var names []string
	seen := map[string]bool{}
	for _, object := range objects {
		v := object.Before.Walk(path)
		if v.Kind() != String || seen[v.text()] || v.IsMasked() {
			return nil
		}
		seen[v.text()] = true
		names = append(names, v.text())
	}
	return names
}
