package vars

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
)

// maxPerValue is the number of faults, and of dropped keys, that are reported for one value.
const maxPerValue = 10

// A conversion converts one value to a type. It gives the same result as cty's, which stops at the
// first fault, says nothing of the keys it drops, and takes quadratic time on a long list.
type conversion struct {
	faults  []string // why the value does not fit
	dropped []string // the object keys that the type lacks

	secret bool     // keys are part of the value, so name only those that the type declares
	path   cty.Path // to the part in hand
	failed int      // the number of faults, reported or not

	// listSets makes each set a list, by [asSet]. A type with "any" in it keeps its sets, since they bear on what is inferred.
	listSets bool
}

// conform fills in the defaults of optional attributes and converts value to typ.
// The result means nothing if the conversion has faults.
func conform(value cty.Value, typ cty.Type, optionals *typeexpr.Defaults, secret bool) (cty.Value, *conversion) {
	if optionals != nil {
		value = optionals.Apply(value)
	}
	c := &conversion{secret: secret, listSets: !typ.HasDynamicTypes()}
	return c.convert(value, typ), c
}

func (c *conversion) convert(v cty.Value, typ cty.Type) cty.Value {
	switch {
	case typ == cty.DynamicPseudoType:
		return v
	case v.IsNull() || typ.IsPrimitiveType():
		return c.convertWhole(v, typ)
	case typ.IsObjectType() && isMapping(v):
		return c.convertObject(v, typ)
	case typ.IsTupleType() && v.Type().IsTupleType():
		return c.convertTuple(v, typ)
	case typ.IsMapType() && isMapping(v), (typ.IsListType() || typ.IsSetType()) && isSequence(v):
		return c.convertCollection(v, typ)
	}
	return c.mismatch(v, typ)
}

// convertWhole leaves the conversion of a primitive, null or empty value to cty, whose messages can quote the value.
func (c *conversion) convertWhole(v cty.Value, typ cty.Type) cty.Value {
	converted, err := convert.Convert(v, typ)
	switch {
	case err != nil:
		return c.mismatch(v, typ)
	case typ == cty.Number && !inRange(converted):
		return c.fail("%v", errRange)
	case typ.IsPrimitiveType() || !c.listSets:
		return converted
	case converted.IsNull():
		return c.null(typ)
	case typ.IsMapType():
		return cty.MapValEmpty(setsAsLists(typ.ElementType()))
	}
	return cty.ListValEmpty(setsAsLists(typ.ElementType()))
}

func (c *conversion) null(typ cty.Type) cty.Value {
	if c.listSets {
		return cty.NullVal(setsAsLists(typ))
	}
	return cty.NullVal(typ.WithoutOptionalAttributesDeep())
}

func (c *conversion) convertAt(step cty.PathStep, v cty.Value, typ cty.Type) cty.Value {
	c.path = append(c.path, step)
	defer func() { c.path = c.path[:len(c.path)-1] }()
	return c.convert(v, typ)
}

func (c *conversion) convertObject(v cty.Value, typ cty.Type) cty.Value {
	given := v.AsValueMap()
	names := slices.Sorted(maps.Keys(typ.AttributeTypes()))
	attrs := make(map[string]cty.Value, len(names))
	for _, name := range names {
		attr, ok := given[name]
		switch {
		case ok:
			attrs[name] = c.convertAt(cty.GetAttrStep{Name: name}, attr, typ.AttributeType(name))
		case typ.AttributeOptional(name):
			attrs[name] = c.null(typ.AttributeType(name))
		default:
			attrs[name] = c.fail("attribute %q is required", name)
		}
		delete(given, name)
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		c.drop(key, names)
	}
	return cty.ObjectVal(attrs)
}

func (c *conversion) convertTuple(v cty.Value, typ cty.Type) cty.Value {
	if v.LengthInt() != typ.Length() {
		return c.fail("a tuple of length %d is required, not %d", typ.Length(), v.LengthInt())
	}
	var elems []cty.Value
	for index, elem := range v.Elements() {
		elems = append(elems, c.convertAt(cty.IndexStep{Key: index}, elem, typ.TupleElementType(len(elems))))
	}
	return cty.TupleVal(elems)
}

func (c *conversion) convertCollection(v cty.Value, typ cty.Type) cty.Value {
	if v.LengthInt() == 0 {
		return c.convertWhole(v, typ)
	}
	before := c.failed
	var keys, elems []cty.Value
	for key, elem := range v.Elements() {
		keys = append(keys, key)
		elems = append(elems, c.convertAt(cty.IndexStep{Key: key}, elem, typ.ElementType()))
	}
	if c.failed > before {
		return cty.DynamicVal
	}
	if typ.HasDynamicTypes() {
		if err := unify(elems, typ); err != nil {
			return c.fail("%v", err)
		}
	}

	switch {
	case typ.IsListType():
		return cty.ListVal(elems)
	case typ.IsSetType() && c.listSets:
		return cty.ListVal(asSet(elems))
	case typ.IsSetType():
		return cty.SetVal(elems)
	}
	byKey := make(map[string]cty.Value, len(elems))
	for i, key := range keys {
		byKey[key.AsString()] = elems[i]
	}
	return cty.MapVal(byKey)
}

func (c *conversion) mismatch(v cty.Value, typ cty.Type) cty.Value {
	switch {
	case v.Type() == cty.String && typ == cty.Number:
		return c.fail("a number is required, and this string is not one")
	case v.Type() == cty.String && typ == cty.Bool:
		return c.fail(`a bool is required, and this string is neither "true" nor "false"`)
	}
	return c.fail("%s is required, not %s", kindOf(typ), kindOf(v.Type()))
}

func (c *conversion) fail(format string, args ...any) cty.Value {
	if c.failed++; c.failed <= maxPerValue {
		c.faults = append(c.faults, c.where()+fmt.Sprintf(format, args...))
	}
	return cty.DynamicVal
}

func (c *conversion) drop(key string, known []string) {
	if len(c.dropped) == maxPerValue {
		return
	}
	name := fmt.Sprintf("%q", key)
	if c.secret {
		name = "a key"
	}
	c.dropped = append(c.dropped, fmt.Sprintf("%s%s is not in the variable's type, so Terraform drops it%s", c.where(), name, suggest.Hint(key, known)))
}

// where gives the path as the start of a message, such as `at [0].port: `.
func (c *conversion) where() string {
	if len(c.path) == 0 {
		return ""
	}
	var path strings.Builder
	for _, step := range c.path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			path.WriteString("." + step.Name)
		case cty.IndexStep:
			if c.secret && step.Key.Type() != cty.Number {
				path.WriteString("[...]")
			} else {
				fmt.Fprintf(&path, "[%s]", printer{format: HCL}.print(step.Key))
			}
		}
	}
	return "at " + strings.TrimPrefix(path.String(), ".") + ": "
}

func kindOf(typ cty.Type) string {
	switch {
	case typ.IsObjectType():
		return "an object"
	case typ.IsTupleType():
		return "a tuple"
	}
	return "a " + typ.FriendlyNameForConstraint()
}

func isMapping(v cty.Value) bool { return v.Type().IsObjectType() || v.Type().IsMapType() }

func isSequence(v cty.Value) bool {
	return v.Type().IsTupleType() || v.Type().IsListType() || v.Type().IsSetType()
}
