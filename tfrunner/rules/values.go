package rules

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// inClear converts a value, secrets included. A plan has no types, so lists become tuples and maps objects.
func inClear(v tfplan.Value) cty.Value {
	var value cty.Value
	var err error
	switch v.Kind() {
	case tfplan.List, tfplan.Object:
		if v.IsMadeUp() {
			return cty.DynamicVal
		}
		return convertParts(v, inClear)
	case tfplan.Null:
		value, err = cty.NullVal(cty.DynamicPseudoType), v.Err()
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
	switch kind := v.Kind(); {
	case v.IsSensitive():
		return cty.StringVal(redact.Mark)
	case kind == tfplan.List || kind == tfplan.Object:
		return convertParts(v, asPrinted)
	case v.IsMasked():
		return cty.StringVal(redact.Mark)
	case kind == tfplan.Unknown:
		return cty.StringVal(v.String())
	}
	return inClear(v.AllowMadeUp())
}

func convertParts(v tfplan.Value, toCty func(tfplan.Value) cty.Value) cty.Value {
	if v.Kind() == tfplan.List {
		var elements []cty.Value
		for _, element := range v.Elements() {
			elements = append(elements, toCty(element))
		}
		return cty.TupleVal(elements)
	}
	members := map[string]cty.Value{}
	for name, member := range v.Members() {
		members[name] = toCty(member)
	}
	return cty.ObjectVal(members)
}
