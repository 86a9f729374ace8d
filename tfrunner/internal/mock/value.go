package mock

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// dropWriteOnly is the change that leaves what a state may hold.
func dropWriteOnly(f *schema.Field, v cty.Value) cty.Value {
	if f.WriteOnly {
		return cty.NullVal(f.Type)
	}
	return v
}

// awaitComputed is the change that makes unknown what the provider has yet to compute.
func awaitComputed(f *schema.Field, v cty.Value) cty.Value {
	if f.Computed && v.IsNull() {
		return cty.UnknownVal(f.Type)
	}
	return v
}

// isUnset reports whether v is what a configuration that leaves f out gives it.
func isUnset(f *schema.Field, v cty.Value) bool { return v.IsNull() || f.IsBlock && schema.IsEmpty(v) }

// text returns v if it is a known string, or else "".
func text(v cty.Value) string {
	if v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
		return ""
	}
	return v.AsString()
}

func digest(v cty.Value) string {
	data, _ := msgpack.Marshal(v, v.Type()) // it fails only for marks and capsules
	return digestOf(data)
}

// essence returns a digest of what is known and set in v, which is nil if that is nothing.
func essence(v cty.Value) []byte {
	switch {
	case !v.IsKnown() || schema.IsEmpty(v):
		return nil
	case !v.CanIterateElements():
		return []byte(digest(v))
	}
	var parts [][]byte
	for key, element := range elementsOf(v) {
		if v.Type().IsSetType() { // whose order follows from the schema too
			key = ""
		}
		if part := essence(element); part != nil {
			parts = append(parts, append(part, key...))
		}
	}
	slices.SortFunc(parts, bytes.Compare)
	return []byte(digestOf(parts...))
}

// elementsOf returns those of a collection, tuple or object, by key or position.
func elementsOf(v cty.Value) map[string]cty.Value {
	elements := map[string]cty.Value{}
	schema.MapElements(v, func(key string, element cty.Value) cty.Value {
		elements[key] = element
		return element
	})
	return elements
}

// withAttribute returns an object with one attribute changed.
func withAttribute(object cty.Value, name string, v cty.Value) cty.Value {
	return cty.ObjectVal(merged(object.AsValueMap(), map[string]cty.Value{name: v}))
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func digestOf(parts ...[]byte) string {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// tokensIn returns the digits of each made-up token in v.
func tokensIn(v cty.Value) (tokens []string) {
	for _, part := range cty.DeepValues(v) {
		for _, match := range madeup.Token.FindAllStringSubmatch(text(part), -1) {
			tokens = append(tokens, match[1])
		}
	}
	return tokens
}

// hideMadeUp makes unknown each string that holds a made-up value. The real provider does not
// judge unknown values, and so cannot reject a module for what is the mock's doing.
func hideMadeUp(v cty.Value) cty.Value {
	switch {
	case v.IsNull() || !v.IsKnown():
		return v
	case v.CanIterateElements():
		return schema.MapElements(v, func(_ string, element cty.Value) cty.Value { return hideMadeUp(element) })
	case madeup.Token.MatchString(text(v)):
		return cty.UnknownVal(cty.String)
	default:
		return v
	}
}

// hideMadeUpIn is hideMadeUp for fields of a request.
func hideMadeUpIn(o *schema.Object, request wire.Message, fields ...protowire.Number) wire.Message {
	for _, field := range fields {
		if !madeup.Token.Match(request.Get(field)) {
			continue
		}
		request = request.Edit(field, func(m wire.Message) wire.Message {
			if v, err := o.Decode(m); err == nil {
				if hidden, err := o.Encode(hideMadeUp(v)); err == nil {
					return hidden
				}
			}
			return m
		})
	}
	return request
}

// ToGo returns an object's attributes as plain Go values, with nil for what is unknown.
func ToGo(v cty.Value) (attributes map[string]any, err error) {
	data, err := ctyjson.SimpleJSONValue{Value: cty.UnknownAsNull(v)}.MarshalJSON()
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&attributes)
	return attributes, err
}

// FromGo returns an object of plain Go values as Terraform's: slices as tuples, and maps as objects.
func FromGo(values map[string]any) (cty.Value, error) {
	converted := map[string]cty.Value{}
	for name, value := range values {
		// By the first, a nil slice is null. The second keeps the error that names a bad type.
		v, err := vars.FromGo(value, jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))
		if err != nil {
			return cty.NilVal, fmt.Errorf("%s: %w", name, err)
		}
		converted[name] = v
	}
	return cty.ObjectVal(converted), nil
}
