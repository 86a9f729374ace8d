package vars

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// Each time that a cty set is read it is sorted, and each comparison writes out both elements.
// So a set is held as a list, which is put in the same order once.

// asSet returns elems, which are of one type, without repeats and in the order in which Terraform lists a set.
func asSet(elems []cty.Value) []cty.Value {
	type keyed struct {
		cty.Value
		key []byte
	}
	all := make([]keyed, len(elems))
	for i, v := range elems {
		all[i].Value = v
		switch {
		case v.IsNull():
			all[i].key = []byte{0xff} // after any text
		case v.Type() == cty.String:
			all[i].key = []byte(v.AsString())
		case v.Type() != cty.Number:
			all[i].key = appendOrderKey(nil, v)
		}
	}
	compare := func(a, b keyed) int {
		if a.Type() == cty.Number && !a.IsNull() && !b.IsNull() {
			return a.AsBigFloat().Cmp(b.AsBigFloat())
		}
		return bytes.Compare(a.key, b.key)
	}
	slices.SortStableFunc(all, compare)

	set, tied := make([]cty.Value, 0, len(all)), 0
	for i, e := range all {
		if i > 0 && compare(all[i-1], e) != 0 {
			tied = len(set)
		}
		if !slices.ContainsFunc(set[tied:], e.RawEquals) { // a key holds only ten digits of a number
			set = append(set, e.Value)
		}
	}
	return set
}

// appendOrderKey writes the text by which cty orders values that have no order of their own.
func appendOrderKey(key []byte, v cty.Value) []byte {
	switch typ := v.Type(); {
	case v.IsNull():
		return append(key, '~')
	case typ == cty.String:
		return strconv.AppendQuote(key, v.AsString())
	case typ == cty.Bool && v.True():
		return append(key, 'T')
	case typ == cty.Bool:
		return append(key, 'F')
	case typ == cty.Number:
		n := v.AsBigFloat()
		if i, _ := n.Int64(); n.IsInt() && i > 0 && i < 1e10 { // the same text, much sooner
			return strconv.AppendInt(key, i, 10)
		}
		return n.Append(key, 'g', 10)
	}
	brackets := "<>"
	if v.Type().IsMapType() {
		brackets = "{}"
	} else if v.Type().IsListType() {
		brackets = "[]"
	}
	key = append(key, brackets[0])
	for name, elem := range v.Elements() {
		if v.Type().IsMapType() {
			key = append(appendOrderKey(key, name), ':')
		}
		key = append(appendOrderKey(key, elem), ';')
	}
	return append(key, brackets[1])
}

// setsAsLists returns the type of a value of typ in which each set is held as a list.
func setsAsLists(typ cty.Type) cty.Type {
	switch {
	case typ.IsListType(), typ.IsSetType():
		return cty.List(setsAsLists(typ.ElementType()))
	case typ.IsMapType():
		return cty.Map(setsAsLists(typ.ElementType()))
	case typ.IsTupleType():
		var elems []cty.Type
		for _, elem := range typ.TupleElementTypes() {
			elems = append(elems, setsAsLists(elem))
		}
		return cty.Tuple(elems)
	case typ.IsObjectType():
		attrs := map[string]cty.Type{}
		for name, attr := range typ.AttributeTypes() {
			attrs[name] = setsAsLists(attr)
		}
		return cty.Object(attrs)
	}
	return typ
}
