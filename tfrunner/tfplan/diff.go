package tfplan

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/align"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Difference is one attribute, or part of one, that a change alters.
type Difference struct {
	Path              string `json:"path"` // as Value.At takes it, with secrets masked
	Before            Value  `json:"before"`
	After             Value  `json:"after"`
	ForcesReplacement bool   `json:"forces_replacement,omitempty"`
}

// String describes the difference in a line: `ami: "a" -> "b" (forces replacement)`.
func (d Difference) String() string {
	text := d.Path + ": " + d.Before.String() + " -> " + d.After.String()
	if d.ForcesReplacement {
		text += " (forces replacement)"
	}
	return text
}

// matters reports whether d is more than null turning into an empty list or map.
func (d Difference) matters() bool {
	kind := d.After.Kind()
	return d.Before.Kind() != Null || kind != List && kind != Object || len(d.After.Elements())+len(d.After.fields()) > 0
}

// Diff returns what differs between Before and After, as deep in each attribute
// as it can be followed: into lists, objects and strings of JSON, but not into a
// sensitive value. A value that only gains or loses its mark differs too. For a
// create or a delete it returns each attribute that is not null.
//
// Where elements of a list shift, a path has the index after the change, or
// for an element that is removed, the index before.
func (c Change) Diff() []Difference {
	if c.Action == Forget {
		return nil
	}
	var forcing pathSet
	for _, path := range c.forcingPaths() {
		forcing.add(path)
	}
	var diffs []Difference
	d := differ{report: func(path tfaddr.Path, before, after Value) {
		if len(path) > 1 || !before.isNothing() || !after.isNothing() {
			diffs = append(diffs, Difference{c.secrets().maskPath(path), before, after, forcing.overlaps(path)})
		}
	}}
	d.objects(nil, c.Before, c.After)
	return diffs
}

// Diff is [Change.Diff] for an output. Each path starts with the output's name.
func (o OutputChange) Diff() []Difference {
	whole := Difference{Path: o.Name, Before: o.Before, After: o.After}
	var diffs []Difference
	switch o.Action {
	case NoOp:
		return nil
	case Create:
		whole.Before = Value{}
	case Delete:
		whole.After = Value{}
	default:
		d := differ{report: func(path tfaddr.Path, before, after Value) {
			doc := cmp.Or(o.After.doc, new(document))
			diffs = append(diffs, Difference{Path: doc.secrets.maskPath(path), Before: before, After: after})
		}}
		d.values(tfaddr.Path{tfaddr.Name(o.Name)}, o.Before, o.After)
	}
	if len(diffs) == 0 {
		return []Difference{whole}
	}
	return diffs
}

// forcedBy returns the attributes that force a replacement, with secrets
// masked. There are none if something else does, such as a taint; see Reason.
func (c Change) forcedBy() []string {
	var paths []string
	for _, path := range c.forcingPaths() {
		// The keys inside a sensitive value are part of the secret.
		for n := 1; n < len(path); n++ {
			if c.Before.Walk(path[:n]).IsSensitive() || c.After.Walk(path[:n]).IsSensitive() {
				path = path[:n]
			}
		}
		paths = append(paths, c.secrets().maskPath(path))
	}
	return slices.Compact(paths)
}

func (c Change) forcingPaths() []tfaddr.Path {
	var paths []tfaddr.Path
	for _, steps := range (Value{doc: c.doc, data: c.replacePaths}).Elements() {
		var path tfaddr.Path
		for _, step := range steps.Elements() {
			if step.Kind() == String {
				path = append(path, tfaddr.Name(step.text()))
			} else if i, err := strconv.Atoi(string(step.raw())); err == nil {
				path = append(path, tfaddr.Index(i))
			} else {
				break // an element of a set, which has no key
			}
		}
		paths = append(paths, path)
	}
	return paths
}

// pathSet is a tree of paths.
type pathSet struct {
	ends bool
	next map[tfaddr.Key]*pathSet
}

func (s *pathSet) add(path tfaddr.Path) {
	for _, key := range path {
		if s.next == nil {
			s.next = map[tfaddr.Key]*pathSet{}
		}
		if s.next[key] == nil {
			s.next[key] = new(pathSet)
		}
		s = s.next[key]
	}
	s.ends = true
}

// overlaps reports whether path leads to, or into, a path of the set.
func (s *pathSet) overlaps(path tfaddr.Path) bool {
	for _, key := range path {
		if s = s.next[key]; s == nil || s.ends {
			break
		}
	}
	return s != nil
}

func (v Value) isNothing() bool { return v.Kind() == Absent || v.Kind() == Null }

// sameText reports whether v and w are known, and written and marked alike.
func (v Value) sameText(w Value) bool {
	return v.IsKnown() && w.IsKnown() && bytes.Equal(v.raw(), w.raw()) && bytes.Equal(v.doc.bytes(v.sensitive), w.doc.bytes(w.sensitive))
}

// differ walks two values side by side.
type differ struct {
	report func(path tfaddr.Path, before, after Value)
	found  int
}

func (d *differ) values(path tfaddr.Path, before, after Value) {
	kind, hidden := after.Kind(), before.IsSensitive() || after.IsSensitive()
	switch {
	case kind != before.Kind() || kind == Unknown:
	case before.sameText(after):
		return
	case hidden:
		if before.IsSensitive() == after.IsSensitive() && before.Equal(after) {
			return
		}
	case kind == Object:
		d.objects(path, before, after)
		return
	case kind == List:
		d.lists(path, before.Elements(), after.Elements())
		return
	case before.Equal(after), kind == String && d.embedded(path, before, after):
		return
	}
	// What replaces a secret, or is replaced by one, is likely one too.
	if before.IsSensitive() && !after.isNothing() && kind != Unknown {
		after.sensitive = before.sensitive
	} else if after.IsSensitive() && !before.isNothing() {
		before.sensitive = after.sensitive
	}
	d.found++
	d.report(path, before, after)
}

// embedded compares the JSON in two strings, and reports whether it differs.
func (d *differ) embedded(path tfaddr.Path, before, after Value) bool {
	innerBefore, okBefore := before.embedded()
	innerAfter, okAfter := after.embedded()
	if !okBefore || !okAfter || innerBefore.isHidden() || innerAfter.isHidden() {
		return false
	}
	found := d.found
	d.values(path, innerBefore, innerAfter)
	return d.found > found
}

func (d *differ) objects(path tfaddr.Path, before, after Value) {
	eachPair(before, after, func(name string, was, is Value) { d.values(append(path, tfaddr.Name(name)), was, is) })
}

// eachPair visits the members of two objects by name. One that only the other has is absent.
func eachPair(a, b Value, visit func(name string, a, b Value)) {
	as, bs := a.fields(), b.fields()
	for len(as) > 0 || len(bs) > 0 {
		switch {
		case len(bs) == 0 || len(as) > 0 && as[0].name < bs[0].name:
			visit(as[0].name, as[0].value, Value{})
			as = as[1:]
		case len(as) == 0 || bs[0].name < as[0].name:
			visit(bs[0].name, Value{}, bs[0].value)
			bs = bs[1:]
		default:
			visit(as[0].name, as[0].value, bs[0].value)
			as, bs = as[1:], bs[1:]
		}
	}
}

// lists compares the elements that remain once those on both sides are set aside, so that one
// insertion is one difference. Lists of one length are compared by index, unless that finds more.
func (d *differ) lists(path tfaddr.Path, before, after []Value) {
	was, is := elementKeys(before), elementKeys(after)
	edits := align.Edits(was, is)
	if len(before) == len(after) {
		byIndex, aligned := 0, 0
		for i := range was {
			if was[i] != is[i] {
				byIndex++
			}
		}
		for _, edit := range edits {
			aligned += max(edit.Before.Len(), edit.After.Len())
		}
		if whole := (align.Range{End: len(before)}); byIndex <= aligned {
			edits = []align.Edit{{Before: whole, After: whole}}
		}
	}
	for _, edit := range edits {
		for n := range max(edit.Before.Len(), edit.After.Len()) {
			var old, current Value
			index := edit.Before.Start + n
			if n < edit.Before.Len() {
				old = before[index]
			}
			if n < edit.After.Len() {
				index = edit.After.Start + n
				current = after[index]
			}
			d.values(append(path, tfaddr.Index(index)), old, current)
		}
	}
}

// elementKeys returns text that is equal for elements with the same value and marks, however their
// JSON is spaced or its members are ordered.
func elementKeys(elements []Value) []string {
	keys := make([]string, len(elements))
	for i, v := range elements {
		text := jsontext.Value(v.raw()).Clone()
		_ = text.Format(jsontext.ReorderRawObjects(true)) // if it fails, the text stays as it is
		keys[i] = string(text)
		if v.doc.touches(v.sensitive) {
			keys[i] += " sensitive " + string(v.doc.bytes(v.sensitive))
		}
		if !v.IsKnown() {
			keys[i] += " unknown"
		}
	}
	return keys
}
