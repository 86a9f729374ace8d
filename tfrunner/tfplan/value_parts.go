package tfplan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// At returns the part of v at a path in Terraform's syntax, such as
// ingress[0].from_port or tags["kubernetes.io/role"]. A [*] gives the list of
// what the rest of the path finds in each element. A path may lead on into a
// string that holds JSON: values[0].custom_json.logLevel.
//
// Any part of an unknown value is unknown. If nothing is at the path, or the
// path is malformed, the result is absent and its [Value.Err] says why.
func (v Value) At(path string) Value {
	steps, err := tfaddr.ParsePath(path)
	if err != nil {
		return Value{err: err}
	}
	return v.Walk(steps)
}

// Walk is [Value.At] for a path that is parsed already.
func (v Value) Walk(path tfaddr.Path) Value {
	for i, key := range path {
		if kind := v.Kind(); kind == Absent || kind == Unknown {
			return v
		}
		if inner, ok := v.embedded(); ok {
			v = inner
		}
		if key.IsSplat() {
			return v.splat(path[i+1:])
		}
		v = v.child(key)
	}
	return v
}

func (v Value) child(key tfaddr.Key) Value {
	name, named := key.Name()
	index, indexed := key.Index()
	// Terraform converts between the two: list.0 and map[0] both work.
	if named && v.Kind() == List {
		n, err := strconv.Atoi(name)
		index, indexed = n, err == nil
	} else if indexed && v.Kind() == Object {
		name, indexed = strconv.Itoa(index), false
	}
	find := func(s span) span {
		if indexed {
			return v.doc.element(s, index)
		}
		return v.doc.member(s, name)
	}
	part := v.part(find(v.data), find(v.unknown), find(v.sensitive))
	if part.Kind() == Absent && v.IsMadeUp() {
		return Value{err: v.madeUpErr()}
	} else if part.Kind() == Absent {
		return Value{err: &absentError{parent: v, key: key}}
	}
	return part
}

// part returns a value inside v, which is sensitive if v is.
func (v Value) part(data, unknown, sensitive span) Value {
	if v.IsSensitive() {
		sensitive = v.sensitive
	}
	return Value{doc: v.doc, data: data, unknown: unknown, sensitive: sensitive}
}

func (v Value) splat(rest tfaddr.Path) Value {
	elements := v.Elements()
	if kind := v.Kind(); kind != List && kind != Null {
		elements = []Value{v}
	}
	var data, unknown, sensitive []string
	var sources []Value
	if v.IsMadeUp() {
		sources = append(sources, v)
	}
	for _, element := range elements {
		found := element.Walk(rest)
		if found.Kind() == Absent {
			return found
		}
		sources = append(sources, found)
		if found.doc.hidden != nil && found.doc.hidden() {
			found = found.doc.compose(found.raw(), found.doc.bytes(found.unknown), []byte("true"))
		}
		data = append(data, cmp.Or(string(found.raw()), "null"))
		unknown = append(unknown, cmp.Or(string(found.doc.bytes(found.unknown)), "false"))
		sensitive = append(sensitive, cmp.Or(string(found.doc.bytes(found.sensitive)), "false"))
	}
	list := func(items []string) []byte { return []byte("[" + strings.Join(items, ",") + "]") }
	if v.IsSensitive() {
		return v.doc.compose(list(data), list(unknown), []byte("true")).madeFrom(sources...)
	}
	return v.doc.compose(list(data), list(unknown), list(sensitive)).madeFrom(sources...)
}

// JSON returns the value that the string v holds as JSON. If v holds a secret,
// all of the result is masked in print. An unknown v gives an unknown result;
// if v is not such a string the result is absent.
func (v Value) JSON() Value {
	if kind := v.Kind(); kind == Absent || kind == Unknown {
		return v
	}
	if v.Kind() != String {
		return Value{err: fmt.Errorf("want a string of JSON, got a %s", v.Kind())}
	}
	text := bytes.TrimSpace(v.doc.unquote(v.data))
	if !jsontext.Value(text).IsValid() {
		return Value{err: cmp.Or(v.madeUpErr(), errors.New("string is not valid JSON"))}
	}
	if tooDeep(text) {
		return Value{err: errTooDeep}
	}
	inner := v.doc.compose(text, nil, v.doc.bytes(v.sensitive)).madeFrom(v)
	inner.doc.hidden = sync.OnceValue(v.IsMasked)
	return inner
}

// embedded returns the list or object that a string holds as JSON.
func (v Value) embedded() (Value, bool) {
	if v.Kind() != String {
		return Value{}, false
	}
	inner := v.JSON()
	return inner, inner.Kind() == List || inner.Kind() == Object
}

// Elements returns the elements of a list, or nil for any other kind.
func (v Value) Elements() []Value {
	if v.Kind() != List {
		return nil
	}
	masks := func(mask span) func(int) span {
		var items []span
		if v.doc.first(mask) == '[' && v.doc.touches(mask) {
			items = slices.Collect(v.doc.items(mask))
		}
		return func(i int) span {
			if i < len(items) {
				return items[i]
			}
			return span{}
		}
	}
	unknown, sensitive := masks(v.unknown), masks(v.sensitive)
	elements := []Value{}
	for item := range v.doc.items(v.data) {
		elements = append(elements, v.part(item, unknown(len(elements)), sensitive(len(elements))))
	}
	return elements
}

// Members returns the members of an object, unknown ones included, or nil for
// any other kind.
func (v Value) Members() map[string]Value {
	if v.Kind() != Object {
		return nil
	}
	members := map[string]Value{}
	for _, f := range v.fields() {
		members[f.name] = f.value
	}
	return members
}

type field struct {
	name  string
	value Value
}

// fields returns the members of an object, sorted by name.
func (v Value) fields() []field {
	if v.Kind() != Object {
		return nil
	}
	var fields []field
	for name, data := range v.doc.members(v.data) {
		fields = append(fields, field{string(name), v.part(data, span{}, span{})})
	}
	byName := func(a, b field) int { return strings.Compare(a.name, b.name) }
	slices.SortFunc(fields, byName)

	// An unknown member is only in the mask.
	known := len(fields)
	for name, mask := range v.doc.members(v.unknown) {
		if i, ok := findField(fields[:known], name); ok {
			fields[i].value.unknown = mask
		} else if v.doc.covers(mask) {
			fields = append(fields, field{string(name), v.part(span{}, mask, span{})})
		}
	}
	if len(fields) > known {
		slices.SortFunc(fields, byName)
	}
	for name, mask := range v.doc.members(v.sensitive) {
		if i, ok := findField(fields, name); ok {
			fields[i].value.sensitive = mask
		}
	}
	return fields
}

func findField(fields []field, name []byte) (int, bool) {
	return slices.BinarySearchFunc(fields, string(name), func(f field, name string) int { return strings.Compare(f.name, name) })
}

// absentError says which step of a path found nothing. Its text is made only
// if someone reads it.
type absentError struct {
	parent Value
	key    tfaddr.Key
}

func (e *absentError) Unwrap() error { return ErrAbsent }

func (e *absentError) Error() string {
	parent, step := e.parent, tfaddr.Path{e.key}.String()
	text := "no " + step
	switch {
	case parent.isHidden():
		text += " in a sensitive value"
	case parent.Kind() == List:
		text += fmt.Sprintf(" in a list of %d", len(parent.Elements()))
	case parent.Kind() == Object:
		var names []string
		for _, f := range parent.fields() {
			names = append(names, parent.doc.secrets.mask(f.name))
		}
		name, _ := e.key.Name()
		text += suggest.Hint(name, names)
	default:
		text += " in " + parent.String()
	}
	return parent.doc.secrets.mask(text)
}
