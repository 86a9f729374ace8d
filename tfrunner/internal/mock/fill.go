package mock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A filler makes the unknown values of one object known: as they are supplied, or else as they are invented.
type filler struct {
	inventor
	onlySupplied bool     // leave unknown what is not supplied
	madeUp       []string // the paths of what was invented
	err          error    // the first fault in what was supplied
}

func (c *call) newFiller(v, supplied cty.Value, s seeds, legacy bool) *filler {
	return &filler{inventor: inventor{call: c, seeds: s, legacy: legacy, planned: v, supplied: supplied, busy: map[string]bool{}}}
}

// fill returns v with nothing unknown in it, and the paths of what was made up.
// What is supplied is an object of some of its attributes.
func (c *call) fill(v, supplied cty.Value, s seeds, legacy bool) (_ cty.Value, madeUp []string, err error) {
	fl := c.newFiller(v, supplied, s, legacy)
	v = fl.object(c.schema, v, supplied, place{})
	return v, slices.Compact(slices.Sorted(slices.Values(fl.madeUp))), fl.err
}

// A place is where a value stands within an object.
type place struct {
	path     tfaddr.Path
	mark     tfaddr.Path // the same, with [*] for an element of a set
	names    string      // the attributes on the path, each after a dot
	optional bool        // the configuration could have set it, and did not
	marked   bool        // it lies within something that is made up
}

var anyElement = parsePath("a[*]")[1]

func (p place) attribute(name string) place {
	step := tfaddr.Name(name)
	return place{path: append(slices.Clip(p.path), step), mark: append(slices.Clip(p.mark), step), names: p.names + "." + name, marked: p.marked}
}

func (p place) element(of cty.Type, key string) place {
	step := keyOf(of, key)
	if p.path, p.optional = append(slices.Clip(p.path), step), false; of.IsSetType() {
		step = anyElement
	}
	p.mark = append(slices.Clip(p.mark), step)
	return p
}

// keyOf returns the step for a key of [schema.MapElements].
func keyOf(of cty.Type, key string) tfaddr.Key {
	if i, err := strconv.Atoi(key); err == nil && !of.IsMapType() && !of.IsObjectType() {
		return tfaddr.Index(i)
	}
	return tfaddr.Name(key)
}

// nothing stands for a value that was not supplied. A null is one that was.
var nothing = cty.DynamicVal

func (fl *filler) fail(at place, format string, args ...any) {
	fl.err = cmp.Or(fl.err, fmt.Errorf("%s: %s", at.path, fmt.Sprintf(format, args...)))
}

// markMadeUp notes that all at a place is made up, and returns the place for what lies within.
func (fl *filler) markMadeUp(at place) place {
	if !at.marked {
		fl.madeUp = append(fl.madeUp, at.mark.String())
	}
	at.marked = true
	return at
}

// object fills in an object that is known.
func (fl *filler) object(o *schema.Object, v, supplied cty.Value, at place) cty.Value {
	if v.IsNull() || !v.IsKnown() {
		return v
	}
	given := fl.attributes(o.Type, supplied, at)
	return o.Build(func(name string, f *schema.Field) cty.Value {
		value, supplied := v.GetAttr(name), given(name)
		if !supplied.IsKnown() && (fl.onlySupplied || value.IsWhollyKnown()) {
			return value
		}
		at := at.attribute(name)
		at.optional = f.Optional || f.Required || f.IsBlock
		switch {
		case !value.IsKnown() && f.IsBlock && f.Type.IsCollectionType() && !f.Type.IsMapType():
			return fl.blocks(f, supplied, at)
		case !value.IsKnown() && f.Single() && f.Optional && !supplied.IsKnown():
			// Terraform keeps such an object from plan to plan only if all in it is computed.
			return fl.object(f.Nested, f.Nested.Rewrite(f.Nested.Empty(), awaitComputed), nothing, fl.markMadeUp(at))
		case !value.IsKnown():
			return fl.value(f.Type, supplied, at)
		case f.Single():
			return fl.object(f.Nested, value, supplied, at)
		case f.Nested != nil:
			return schema.MapElements(value, func(key string, element cty.Value) cty.Value {
				return fl.object(f.Nested, element, forElement(supplied, key), at.element(f.Type, key))
			})
		case supplied.IsKnown() && !f.Computed && value.IsNull():
			fl.fail(at, "the provider does not compute this attribute")
		}
		return fl.rest(value, supplied, at)
	})
}

// rest fills in an attribute of which the provider has planned a part.
func (fl *filler) rest(v, supplied cty.Value, at place) cty.Value {
	switch {
	case v.IsWhollyKnown():
		return v
	case !v.IsKnown():
		return fl.value(v.Type(), supplied, at)
	case v.Type().IsObjectType():
		given := fl.attributes(v.Type(), supplied, at)
		return schema.MapElements(v, func(name string, part cty.Value) cty.Value { return fl.rest(part, given(name), at.attribute(name)) })
	default:
		return schema.MapElements(v, func(key string, part cty.Value) cty.Value {
			return fl.rest(part, forElement(supplied, key), at.element(v.Type(), key))
		})
	}
}

// blocks returns the blocks that the provider adds to a resource.
func (fl *filler) blocks(f *schema.Field, supplied cty.Value, at place) cty.Value {
	count := 0
	switch {
	case supplied.IsNull():
	case supplied.Type().IsTupleType():
		count = supplied.LengthInt()
	case supplied.IsKnown():
		count = 1
	case fl.onlySupplied:
		return cty.UnknownVal(f.Type)
	default:
		if !at.marked && f.MaxItems == 1 && !fl.profile.absent.MatchString(fl.typ.Name+at.names) {
			count = 1
		}
		at = fl.markMadeUp(at)
	}
	blank := f.Nested.Build(func(_ string, f *schema.Field) cty.Value { return dropWriteOnly(f, cty.UnknownVal(f.Type)) })
	var elements []cty.Value
	for i := range count {
		key := strconv.Itoa(i)
		elements = append(elements, fl.object(f.Nested, blank, forElement(supplied, key), at.element(f.Type, key)))
	}
	return schema.Collect(f.Type, nil, elements)
}

// forElement picks what is supplied for one of several nested objects. A list supplies them in order, and anything else all alike.
func forElement(supplied cty.Value, key string) cty.Value {
	if !supplied.Type().IsTupleType() {
		return supplied
	}
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < supplied.LengthInt() {
		return supplied.Index(cty.NumberIntVal(int64(i)))
	}
	return nothing
}

// attributes checks what is supplied for an object, and returns a way to look into it.
func (fl *filler) attributes(typ cty.Type, supplied cty.Value, at place) func(name string) cty.Value {
	var given map[string]cty.Value
	if supplied.Type().IsObjectType() {
		given = supplied.AsValueMap()
	} else if supplied.IsKnown() && !supplied.IsNull() {
		fl.fail(at, "object required")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !typ.HasAttribute(name) {
			fl.fail(at.attribute(name), "no such attribute%s", suggest.Hint(name, slices.Sorted(maps.Keys(typ.AttributeTypes()))))
		}
	}
	return func(name string) cty.Value {
		if value, ok := given[name]; ok {
			return value
		}
		return nothing
	}
}

// value returns a value of the given type. Objects may be supplied in part.
func (fl *filler) value(typ cty.Type, supplied cty.Value, at place) cty.Value {
	var keys []string
	var elements []cty.Value
	add := func(key string, element cty.Value) { keys, elements = append(keys, key), append(elements, element) }

	switch {
	case supplied.IsNull():
		return cty.NullVal(typ)
	case !supplied.IsKnown() && fl.onlySupplied:
		return cty.UnknownVal(typ)
	case typ.IsObjectType():
		given := fl.attributes(typ, supplied, at)
		for name, attribute := range typ.AttributeTypes() {
			add(name, fl.value(attribute, given(name), at.attribute(name)))
		}
	case supplied.IsKnown() && holdsObjects(typ, supplied):
		schema.MapElements(supplied, func(key string, element cty.Value) cty.Value {
			add(key, fl.value(typ.ElementType(), element, at.element(typ, key)))
			return element
		})
	case supplied.IsKnown():
		value, err := convert.Convert(supplied, typ)
		if err != nil {
			fl.fail(at, "%v", err)
			return cty.NullVal(typ)
		}
		return value
	case typ.IsTupleType():
		for i, element := range typ.TupleElementTypes() {
			add("", fl.value(element, nothing, at.element(typ, strconv.Itoa(i))))
		}
	case typ.IsCollectionType():
		count, within := fl.length(typ, at), fl.markMadeUp(at)
		for i := range count {
			add("", fl.value(typ.ElementType(), nothing, within.element(typ, strconv.Itoa(i))))
		}
	default:
		value, exact := fl.primitive(typ, at)
		if !exact {
			fl.markMadeUp(at)
		}
		return value
	}
	return schema.Collect(typ, keys, elements)
}

// holdsObjects reports whether typ is a collection of objects, and supplied has the shape for it.
func holdsObjects(typ cty.Type, supplied cty.Value) bool {
	if !typ.IsCollectionType() || !typ.ElementType().IsObjectType() {
		return false
	}
	if typ.IsMapType() {
		return supplied.Type().IsObjectType()
	}
	return supplied.Type().IsTupleType()
}
