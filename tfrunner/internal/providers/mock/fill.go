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
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suggest"
)

// A filler makes the unknown values of one object known: as they are supplied, or else as they are invented.
type filler struct {
	inventor
	err error // the first fault in what was supplied
}

// fill returns v with nothing unknown in it. What is supplied is an object of some of its attributes.
func fill(o *schema.Object, v, supplied cty.Value, in inventor) (cty.Value, error) {
	fl := filler{inventor: in}
	v = fl.object(o, v, supplied, place{})
	return v, fl.err
}

// awaitSupplied makes unknown what is supplied and not set, computed or not. Terraform lets
// a provider return such values for what it reads, and many do.
func awaitSupplied(o *schema.Object, v, supplied cty.Value) cty.Value {
	return o.Build(func(name string, f *schema.Field) cty.Value {
		value := v.GetAttr(name)
		if supplied.Type().HasAttribute(name) && (value.IsNull() || f.IsBlock && schema.IsEmpty(value)) {
			return cty.UnknownVal(f.Type)
		}
		return value
	})
}

// A place is where a value stands within an object.
type place struct {
	path     string
	name     string // of the nearest attribute
	optional bool   // the configuration could have set it, and did not
}

func (p place) attribute(name string) place {
	if p.path != "" {
		p.path += "."
	}
	return place{path: p.path + name, name: name}
}

func (p place) element(key string) place {
	return place{path: p.path + "[" + key + "]", name: p.name}
}

// nothing stands for a value that was not supplied. A null is one that was.
var nothing = cty.DynamicVal

func (fl *filler) fail(at place, format string, args ...any) {
	fl.err = cmp.Or(fl.err, fmt.Errorf("%s: %s", at.path, fmt.Sprintf(format, args...)))
}

// object fills in an object that is known.
func (fl *filler) object(o *schema.Object, v, supplied cty.Value, at place) cty.Value {
	if v.IsNull() {
		return v
	}
	given := fl.attributes(o.Type, supplied, at)
	return o.Build(func(name string, f *schema.Field) cty.Value {
		value, at := v.GetAttr(name), at.attribute(name)
		at.optional = f.Optional
		switch supplied := given(name); {
		case !value.IsKnown() && f.Single() && f.Optional && !supplied.IsKnown():
			// Terraform keeps such an object from plan to plan only if all in it is computed.
			return fl.object(f.Nested, f.Nested.Rewrite(f.Nested.Empty(), awaitComputed), nothing, at)
		case !value.IsKnown():
			return fl.value(f.Type, supplied, at)
		case f.Single():
			return fl.object(f.Nested, value, supplied, at)
		case f.Nested != nil:
			return schema.MapElements(value, func(key string, element cty.Value) cty.Value {
				return fl.object(f.Nested, element, forElement(supplied, key), at.element(key))
			})
		case supplied.IsKnown() && !f.Computed && value.IsNull():
			fl.fail(at, "the provider does not compute this attribute")
		}
		return value
	})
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
	case typ.IsObjectType():
		given := fl.attributes(typ, supplied, at)
		for name, attribute := range typ.AttributeTypes() {
			add(name, fl.value(attribute, given(name), at.attribute(name)))
		}
	case supplied.IsKnown() && holdsObjects(typ, supplied):
		schema.MapElements(supplied, func(key string, element cty.Value) cty.Value {
			add(key, fl.value(typ.ElementType(), element, at.element(key)))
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
			add("", fl.value(element, nothing, at.element(strconv.Itoa(i))))
		}
	case typ.IsCollectionType():
		for i := range fl.length(typ, at) {
			add("", fl.value(typ.ElementType(), nothing, at.element(strconv.Itoa(i))))
		}
	default:
		return fl.primitive(typ, at)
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
