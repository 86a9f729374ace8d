package mock

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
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
