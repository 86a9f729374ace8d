package mock

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// rewrite puts the value of each field of v through change, at any depth, from the inside out.
func (o *object) rewrite(v cty.Value, change func(*field, cty.Value) cty.Value) cty.Value {
	if v.IsNull() || !v.IsKnown() {
		return v
	}
	return o.build(func(name string, f *field) cty.Value {
		value := v.GetAttr(name)
		if f.single() {
			value = f.nested.rewrite(value, change)
		} else if f.nested != nil {
			value = mapElements(value, func(_ string, element cty.Value) cty.Value { return f.nested.rewrite(element, change) })
		}
		return change(f, value)
	})
}

// dropWriteOnly is the change that leaves what a state may hold.
func dropWriteOnly(f *field, v cty.Value) cty.Value {
	if f.writeOnly {
		return cty.NullVal(f.typ)
	}
	return v
}

// awaitComputed is the change that makes unknown what the provider has yet to compute.
func awaitComputed(f *field, v cty.Value) cty.Value {
	if f.computed && v.IsNull() {
		return cty.UnknownVal(f.typ)
	}
	return v
}

// salvage reads what it can of a state in JSON, which may be of another version or another type.
func (o *object) salvage(state []byte) (cty.Value, error) {
	var attributes map[string]json.RawMessage
	if err := json.Unmarshal(state, &attributes); err != nil {
		return cty.NilVal, fmt.Errorf("read state: %w", err)
	}
	return o.build(func(name string, f *field) cty.Value {
		if data, ok := attributes[name]; ok {
			if value, err := ctyjson.Unmarshal(data, f.typ); err == nil {
				return value
			}
		}
		return f.absent()
	}), nil
}

// mapElements puts each element of a collection, tuple or object through change, with its key or position.
func mapElements(v cty.Value, change func(key string, element cty.Value) cty.Value) cty.Value {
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
	return collect(v.Type(), keys, elements)
}

// collect makes a value of the same kind as typ. Only maps and objects use the keys.
func collect(typ cty.Type, keys []string, elements []cty.Value) cty.Value {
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

// isEmpty reports whether v is null or has no elements.
func isEmpty(v cty.Value) bool {
	return v.IsNull() || v.IsKnown() && v.CanIterateElements() && !v.Type().IsObjectType() && v.LengthInt() == 0
}

// toGo returns an object's attributes as plain Go values, with nil for what is unknown.
func toGo(v cty.Value) (attributes map[string]any, err error) {
	data, err := ctyjson.SimpleJSONValue{Value: cty.UnknownAsNull(v)}.MarshalJSON()
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&attributes)
	return attributes, err
}

// fromGo returns plain Go values as Terraform's: slices as tuples, and maps as objects.
func fromGo(values map[string]any) (map[string]cty.Value, error) {
	converted := map[string]cty.Value{}
	for name, value := range values {
		var simple ctyjson.SimpleJSONValue
		data, err := json.Marshal(value)
		if err == nil {
			err = simple.UnmarshalJSON(data)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		converted[name] = simple.Value
	}
	return converted, nil
}
