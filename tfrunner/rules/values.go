package rules

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// inClear converts a value, secrets included. A plan has no types, so lists become tuples and maps objects.
// What a mock made up is unknown.
func inClear(v tfplan.Value) cty.Value {
	if v.IsMadeUp() {
		return cty.DynamicVal
	}
	var value cty.Value
	var err error
	switch v.Kind() {
	case tfplan.List:
		var elements []cty.Value
		for _, element := range v.Elements() {
			elements = append(elements, inClear(element))
		}
		value = cty.TupleVal(elements)
	case tfplan.Object:
		members := map[string]cty.Value{}
		for name, member := range v.Members() {
			members[name] = inClear(member)
		}
		value = cty.ObjectVal(members)
	case tfplan.Null:
		value = cty.NullVal(cty.DynamicPseudoType)
	case tfplan.Bool:
		var b bool
		b, err = tfplan.As[bool](v)
		value = cty.BoolVal(b)
	case tfplan.Number:
		var number json.Number
		if number, err = tfplan.As[json.Number](v); err == nil {
			value, err = cty.ParseNumberVal(string(number))
		}
	default:
		var text string
		text, err = tfplan.As[string](v)
		value = cty.StringVal(text)
	}
	if err != nil {
		return cty.DynamicVal
	}
	return value
}

// asPrinted converts a value with a mark in place of each secret or unknown part, so that a message can use any.
func asPrinted(v tfplan.Value) cty.Value {
	var printed ctyjson.SimpleJSONValue
	if text, err := v.MarshalJSON(); err != nil || printed.UnmarshalJSON(text) != nil {
		return cty.StringVal(v.String())
	}
	return printed.Value
}
