package tfupgrade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A severity picks the list of a [Result] that a finding goes to.
type severity int

const (
	safe severity = iota
	doubt
	breaking
	violation
	warning
)

// An entry is a finding, and what tells it from others.
type entry struct {
	Finding
	severity severity
	topic    string  // beside the kind and the subject
	block    string  // the old block without which it cannot happen, if there is one
	by       *caller // nil if the declarations show it
}

func (e *entry) key() string {
	return strings.Join([]string{e.Kind, e.Subject, e.topic, string(rune('0' + e.severity))}, "\x00")
}

// findings holds one entry for each cause, by key.
type findings map[string]*entry

// add adds e, or joins it to the entry of the same cause. The smaller caller tells the story, and no block goes unnamed.
func (all findings) add(e *entry) {
	kept := all[e.key()]
	switch {
	case kept == nil:
		all[e.key()] = e
		return
	case kept.by == e.by:
		kept.Objects, kept.Follows, kept.Moves = union(kept.Objects, e.Objects), union(kept.Follows, e.Follows), union(kept.Moves, e.Moves)
		return
	case kept.by != nil && e.by != nil && e.by.size() < kept.by.size():
		kept, e = e, kept
	}
	kept.Objects, kept.Follows = withOthers(kept.Objects, e.Objects, blockOf), withOthers(kept.Follows, e.Follows, blockOf)
	if kept.Kind == kindUpdated {
		kept.Details = withOthers(kept.Details, e.Details, argumentOf)
	}
	all[kept.key()] = kept
}

// fill puts the findings in r, and gives the verdict.
func (all findings) fill(r *Result) {
	lists := map[severity]*[]Finding{safe: &r.Changes, doubt: &r.Doubts, breaking: &r.Breaks, violation: &r.Violations, warning: &r.Warnings}
	order := []string{kindDeleted, kindReplaced, kindFails, kindVariable, kindOutput, kindConstraint, kindUntested, kindUpdated, kindForgotten, kindAdded, kindRule}
	for _, e := range slices.SortedFunc(maps.Values(all), func(a, b *entry) int {
		return cmp.Or(slices.Index(order, a.Kind)-slices.Index(order, b.Kind), strings.Compare(a.key(), b.key()))
	}) {
		certain := *e
		if certain.severity = breaking; e.severity == doubt && all[certain.key()] != nil {
			continue
		}
		if e.by != nil {
			e.Caller = &e.by.Caller
		}
		*lists[e.severity] = append(*lists[e.severity], e.Finding)
	}
	switch {
	case len(r.Breaks) > 0:
		r.Verdict = Major
	case len(r.Doubts) > 0:
		r.Verdict = CannotTell
	case len(r.Changes) > 0:
		r.Verdict = Minor
	default:
		r.Verdict = Patch
	}
}

// withOthers returns items, and those of more that are of other groups.
func withOthers(items, more []string, group func(string) string) []string {
	known := map[string]bool{}
	for _, item := range items {
		known[group(item)] = true
	}
	return slices.Concat(items, slices.DeleteFunc(slices.Clone(more), func(item string) bool { return known[group(item)] }))
}

// argumentOf returns the name that a path within an object starts with.
func argumentOf(path string) string { return path[:strings.IndexAny(path+".", ".[:")] }

// blockOf returns an address without its keys.
func blockOf(object string) string {
	if address, err := tfaddr.Parse(object); err == nil {
		return address.Block().String()
	}
	return object
}

// union returns the distinct items of the lists, in the order of their first appearance.
func union[T comparable](lists ...[]T) (all []T) {
	seen := map[T]bool{}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			seen[item], all = true, append(all, item)
		}
	}
	return all
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

// shared returns the items of a that b has too.
func shared(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return !slices.Contains(b, item) })
}
