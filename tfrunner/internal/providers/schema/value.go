package schema

import (
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Rewrite puts the value of each field of v through change, at any depth, from the inside out.
func (o *Object) Rewrite(v cty.Value, change func(*Field, cty.Value) cty.Value) cty.Value {
	if v.IsNull() || !v.IsKnown() {
		return v
	}
	return o.Build(func(name string, f *Field) cty.Value {
		value := v.GetAttr(name)
		if f.Single() {
			value = f.Nested.Rewrite(value, change)
		} else if f.Nested != nil {
			value = MapElements(value, func(_ string, element cty.Value) cty.Value { return f.Nested.Rewrite(element, change) })
		}
		return change(f, value)
	})
}

// Salvage reads what it can of a state in JSON, which may be of another version or another type.
func (o *Object) Salvage(state []byte) (cty.Value, error) {
	var attributes map[string]json.RawMessage
	if err := json.Unmarshal(state, &attributes); err != nil {
		return cty.NilVal, fmt.Errorf("read state: %w", err)
	}
	return o.Build(func(name string, f *Field) cty.Value {
		if data, ok := attributes[name]; ok {
			if value, err := ctyjson.Unmarshal(data, f.Type); err == nil {
				return value
			}
		}
		return f.Absent()
	}), nil
}

// MapElements puts each element of a collection, tuple or object through change, with its key or position.
func MapElements(v cty.Value, change func(key string, element cty.Value) cty.Value) cty.Value {
	if v.IsNull() || !v.IsKnown() {
		return v
	}
	var keys []string
	var elements []cty.Value
	for k, element := range v.Elements() {
		key := fmt.Sprint(len(keys))
		if v.Type().IsMapType() || v.Type().IsObjectType() {
			key = k.AsString()
		}
		keys, elements = append(keys, key), append(elements, change(key, element))
	}
	return Collect(v.Type(), keys, elements)
}

// Collect makes a value of the same kind as typ. Only maps and objects use the keys.
func Collect(typ cty.Type, keys []string, elements []cty.Value) cty.Value {
	byKey := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		byKey[key] = elements[i]
	}
	empty := len(elements) == 0
	switch {
	case typ.IsListType() && empty:
		return cty.ListValEmpty(typ.ElementType())
	case typ.IsListType():
		return cty.ListVal(elements)
	case typ.IsSetType() && empty:
		return cty.SetValEmpty(typ.ElementType())
	case typ.IsSetType():
		return cty.SetVal(elements)
	case typ.IsMapType() && empty:
		return cty.MapValEmpty(typ.ElementType())
	case typ.IsMapType():
		return cty.MapVal(byKey)
	case typ.IsTupleType():
		return cty.TupleVal(elements)
	default:
		return cty.ObjectVal(byKey)
	}
}

// IsEmpty reports whether v is null or has no elements.
func IsEmpty(v cty.Value) bool {
	return v.IsNull() || v.IsKnown() && v.CanIterateElements() && !v.Type().IsObjectType() && v.LengthInt() == 0
}
