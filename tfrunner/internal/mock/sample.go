package mock

import (
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// maxSampleLength is the most elements that a sample's list gains for an index.
const maxSampleLength = 16

// Sample returns a value for a stub of a made-up attribute: one like what was made up, with all that the module reads of it.
// Each read is a path of names and indexes, in which "" stands for any element.
func (n *Notes) Sample(origin madeup.Origin, reads func() [][]string) (cty.Value, bool) {
	n.mu.Lock()
	v, found := n.samples[origin]
	n.mu.Unlock()
	if !found {
		return v, false
	}
	typ := v.Type()
	if !typ.IsPrimitiveType() {
		for _, path := range reads() {
			v = withPath(v, typ, path)
		}
	}
	v, _ = cty.Transform(withPath(v, typ, nil), func(_ cty.Path, part cty.Value) (cty.Value, error) { // which cannot fail
		if text(part) != "" {
			return cty.StringVal(madeup.Example(text(part))), nil
		}
		return part, nil
	})
	return v, true
}

// Samples returns a made-up value of each attribute of a type that has had one.
func (n *Notes) Samples(t Type) map[string]cty.Value {
	n.mu.Lock()
	defer n.mu.Unlock()
	samples := map[string]cty.Value{}
	for origin, v := range n.samples {
		if origin == t.origin(origin.Attribute) && v.Type() != cty.DynamicPseudoType {
			samples[origin.Attribute] = v
		}
	}
	return samples
}

// mayLack notes an attribute to which the API would add parts, which a stub must then give.
func (n *Notes) mayLack(origin madeup.Origin) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.samples[origin] = cty.NullVal(cty.DynamicPseudoType)
}

// withPath returns v, which is for an attribute of the given type, with a value at the path. A collection is never empty.
func withPath(v cty.Value, typ cty.Type, path []string) cty.Value {
	step, rest := "", path[min(1, len(path)):]
	if len(path) > 0 {
		step = path[0]
	}
	index, errIndex := strconv.Atoi(step)
	parts, open := elementsOf(emptyIfPrimitive(v)), typ == cty.DynamicPseudoType
	switch {
	case typ.IsPrimitiveType() || open && len(path) == 0:
		if !v.IsNull() {
			return v
		} else if typ == cty.Bool || typ == cty.Number {
			return project(v, typ)
		}
		return cty.StringVal("value")
	case typ.IsListType() || typ.IsSetType() || typ.IsTupleType() || open && (errIndex == nil || v.Type().IsTupleType()):
		elements := make([]cty.Value, max(len(parts), min(max(index, 0)+1, maxSampleLength)))
		for i := range elements {
			elements[i] = withPath(orNull(parts[strconv.Itoa(min(i, len(parts)-1))]), partType(typ, ""), rest)
		}
		return cty.TupleVal(elements)
	case typ.IsObjectType() && len(path) == 0 && !v.IsNull():
		return v
	case step != "":
		parts[step] = withPath(orNull(parts[step]), partType(typ, step), rest)
	case len(parts) == 0 && !typ.IsObjectType():
		parts["key"] = withPath(orNull(cty.NilVal), partType(typ, ""), rest)
	}
	return cty.ObjectVal(parts)
}

func emptyIfPrimitive(v cty.Value) cty.Value {
	if schema.IsEmpty(v) || !v.CanIterateElements() {
		return cty.EmptyTupleVal
	}
	return v
}

// partType returns the type of an element or attribute. That of an object may be an open one's, which can gain more.
func partType(typ cty.Type, name string) cty.Type {
	switch {
	case typ.IsCollectionType():
		return typ.ElementType()
	case typ.IsObjectType() && typ.HasAttribute(name):
		return typ.AttributeType(name)
	default:
		return cty.DynamicPseudoType
	}
}
