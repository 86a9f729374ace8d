package values

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// draws is the number of random values for a variable with objects in it, which is how their attributes get combined.
const draws = 48

// A kind is the sort of value that a usage takes.
type kind int

const (
	isScalar kind = iota
	isList
	isMap
	isRecord // an object, or a map whose keys the module reads by name
	isFixed  // a tuple
)

// kind returns the sort of u, and the type of a scalar. Where the type is any, it goes by the module's use.
func (u *usage) kind() (kind, cty.Type) {
	switch typ := u.typ; {
	case typ.IsPrimitiveType():
		return isScalar, typ
	case typ.IsListType(), typ.IsSetType():
		return isList, typ
	case typ.IsTupleType():
		return isFixed, typ
	case typ.IsObjectType(), len(u.members) > 0 && !u.table && (u.element == nil || len(u.element.members) == 0):
		return isRecord, typ
	case typ.IsMapType(), u.element != nil, len(u.examples) > 0: // an empty object tells no type
		return isMap, typ
	case u.tested:
		return isScalar, cty.Bool
	case len(u.named) > 0:
		return isScalar, u.named[0].Type()
	}
	return isScalar, cty.String
}

// attributes returns the names of a record's members, and of those that it must have.
func (u *usage) attributes() (all, required []string) {
	all = slices.Sorted(maps.Keys(u.members))
	if u.typ.IsObjectType() {
		all = slices.Sorted(maps.Keys(u.typ.AttributeTypes()))
	}
	return all, slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		if u.typ.IsObjectType() {
			return u.member(name).optional
		}
		return !u.member(name).needed
	})
}

// part returns the usage of a collection's elements, which inherit what names it.
func (u *usage) part() *usage {
	e := u.anyElement()
	if len(e.arguments) == 0 {
		e.arguments = u.arguments
	}
	return e
}

func (u *usage) hasRecords() bool {
	k, _ := u.kind()
	return k == isRecord || (k == isList || k == isMap) && u.part().hasRecords()
}

// isShapeless reports whether the type leaves the shape of u, or of its elements, to be guessed.
func (u *usage) isShapeless() bool {
	if !u.typ.IsCollectionType() {
		return u.typ == cty.DynamicPseudoType
	}
	element := u.anyElement()
	k, _ := element.kind()
	return element.typ == cty.DynamicPseudoType || k == isRecord && element.typ.IsMapType()
}

// propose returns the values to try for a variable, which has the value base if that is not nil.
func (m maker) propose(u *usage, base cty.Value) []cty.Value {
	all := m.variants(u, base)
	switch k, typ := u.kind(); {
	case typ == cty.String && !u.parsed && len(u.arguments) == 0: // a provider would only object
		all = append(all, m.rate(Guessed, empty)...)
	case k == isRecord && typ.IsMapType():
		all = append(all, cty.EmptyObjectVal)
	}
	if u.hasRecords() {
		for i := range draws {
			all = append(all, m.draw(u, 0, []float64{0.5, 0.2, 0.8}[i%3]))
		}
	}
	return all
}

// plain returns the nth ordinary value for u, with nothing optional in it.
func (m maker) plain(u *usage, n int) cty.Value {
	switch k, typ := u.kind(); k {
	case isScalar:
		return m.scalar(u, typ, n)
	case isRecord:
		_, required := u.attributes()
		return record(required, func(name string) cty.Value { return m.plain(u.member(name), n) })
	case isFixed:
		var elements []cty.Value
		for i, element := range typ.TupleElementTypes() {
			elements = append(elements, m.plain(u.child(u.name, element), n+i))
		}
		return cty.TupleVal(elements)
	}
	return m.collect(u, m.plain(u.part(), n))
}

func record(names []string, value func(name string) cty.Value) cty.Value {
	members := map[string]cty.Value{}
	for _, name := range names {
		members[name] = value(name)
	}
	return cty.ObjectVal(members)
}

// collect returns a list or a map of those elements that differ. A lookup table keeps the entries that it has.
func (m maker) collect(u *usage, elements ...cty.Value) cty.Value {
	var distinct []cty.Value
	for _, element := range elements {
		if !slices.ContainsFunc(distinct, element.RawEquals) {
			distinct = append(distinct, element)
		}
	}
	if k, _ := u.kind(); k == isList {
		return cty.TupleVal(distinct)
	}
	members := map[string]cty.Value{}
	for i, element := range elements {
		members[m.scalar(u.anyKey(), cty.String, i).AsString()] = element
	}
	if u.table {
		maps.Copy(members, u.examples[0].AsValueMap())
	}
	return cty.ObjectVal(members)
}

// variants returns values for u that each differ from start in one way. Start may be nil or null.
func (m maker) variants(u *usage, start cty.Value) (all []cty.Value) {
	switch k, typ := u.kind(); k {
	case isScalar:
		return m.scalars(u, typ)
	case isRecord:
		return m.recordVariants(u, start)
	case isFixed:
		return []cty.Value{m.plain(u, 0)}
	}
	sizes := append([]int{0, 1, 2, 3}, u.sizes...)
	if start != cty.NilVal && !start.IsNull() && start.CanIterateElements() && start.LengthInt() < maxSize && !u.table {
		sizes = append(sizes, start.LengthInt()+1)
	}
	slices.Sort(sizes)
	for _, size := range slices.Compact(sizes) {
		elements := make([]cty.Value, size)
		for i := range elements {
			elements[i] = m.plain(u.part(), i)
		}
		all = append(all, m.collect(u, elements...))
	}
	for _, element := range m.variants(u.part(), cty.NilVal) {
		all = append(all, m.collect(u, element))
	}
	if k, _ := u.kind(); k == isMap && !u.table && len(u.anyKey().named) > 0 {
		for _, key := range m.scalars(u.anyKey(), cty.String) {
			all = append(all, cty.ObjectVal(map[string]cty.Value{key.AsString(): m.plain(u.part(), 0)}))
		}
	}
	return all
}

func (m maker) recordVariants(u *usage, start cty.Value) []cty.Value {
	names, _ := u.attributes()
	least := m.plain(u, 0)
	all := []cty.Value{least, record(names, func(name string) cty.Value { return m.plain(u.member(name), 0) })}
	if start == cty.NilVal || start.IsNull() || !start.Type().IsObjectType() && !start.Type().IsMapType() {
		start = least
	}
	for _, name := range names {
		member := u.member(name)
		values := m.variants(member, start.AsValueMap()[name])
		if member.null && !member.optional {
			values = append(values, cty.NullVal(cty.DynamicPseudoType))
		}
		for _, value := range values {
			members := map[string]cty.Value{}
			maps.Copy(members, least.AsValueMap())
			maps.Copy(members, start.AsValueMap())
			members[name] = value
			all = append(all, cty.ObjectVal(members))
		}
	}
	return all
}

// draw returns a random nth value for u, in which each optional attribute is set with the given chance.
func (m maker) draw(u *usage, n int, chance float64) cty.Value {
	switch k, typ := u.kind(); k {
	case isScalar:
		// What may serve as a name or a key differs from one element to the next.
		if all := m.scalars(u, typ); len(all) > 0 && (typ == cty.Bool || typ == cty.String && len(u.named) > 0 || typ == cty.Number && (n == 0 || u.optional)) {
			return all[m.random.IntN(len(all))]
		}
		return m.scalar(u, typ, n)
	case isRecord:
		names, required := u.attributes()
		names = slices.DeleteFunc(names, func(name string) bool {
			return !slices.Contains(required, name) && (m.random.Float64() > chance || m.isClosed(u.member(name)) && len(u.member(name).named) == 0)
		})
		return record(names, func(name string) cty.Value { return m.draw(u.member(name), n, chance) })
	case isFixed:
		return m.plain(u, n)
	}
	elements := make([]cty.Value, []int{0, 1, 1, 1, 2, 2, 3}[m.random.IntN(7)])
	for i := range elements {
		elements[i] = m.draw(u.part(), n+i, chance)
	}
	return m.collect(u, elements...)
}
