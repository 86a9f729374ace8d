package tffunc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// nullable is a parameter that takes anything that is known, null included.
var nullable = function.Parameter{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}

// anyValue is a parameter that takes unknown values too.
var anyValue = function.Parameter{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true, AllowUnknown: true}

var length = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	switch typ := args[0].Type(); {
	case typ == cty.String:
		return stdlib.Strlen(args[0])
	case typ.IsObjectType():
		return cty.NumberIntVal(int64(len(typ.AttributeTypes()))), nil
	default:
		return stdlib.Length(args[0])
	}
}, cty.DynamicPseudoType)

// quantifier returns anytrue or alltrue: one element with the decisive value settles the result. Null counts as false.
func quantifier(decisive bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		result := cty.BoolVal(!decisive)
		for _, element := range args[0].AsValueSlice() {
			if !element.IsKnown() {
				result = cty.UnknownVal(cty.Bool)
			} else if element.RawEquals(cty.True) == decisive {
				return cty.BoolVal(decisive), nil
			}
		}
		return result, nil
	}, cty.List(cty.Bool))
}

var sum = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	if args[0].LengthInt() == 0 {
		return cty.NilVal, errors.New("the list is empty")
	}
	total := cty.Zero
	for _, element := range args[0].AsValueSlice() {
		if element.IsNull() {
			return cty.NilVal, errors.New("an element is null")
		}
		total = total.Add(element)
	}
	return total, nil
}, cty.List(cty.Number))

var one = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	switch list, typ := args[0], args[0].Type(); {
	case !typ.IsListType() && !typ.IsSetType() && !typ.IsTupleType():
		return cty.NilVal, errors.New("the argument is not a list or a set")
	case !list.Length().IsKnown():
		return cty.DynamicVal, nil
	case list.LengthInt() == 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case list.LengthInt() == 1:
		return list.AsValueSlice()[0], nil
	default:
		return cty.NilVal, errors.New("there is more than one element")
	}
}, cty.DynamicPseudoType)

var index = function.New(withParams(specify(cty.Number, func(args []cty.Value) (cty.Value, error) {
	if typ := args[0].Type(); !typ.IsListType() && !typ.IsTupleType() {
		return cty.NilVal, errors.New("the first argument is not a list")
	}
	for i, element := range args[0].AsValueSlice() {
		if same := element.Equals(args[1]); !same.IsKnown() {
			return cty.UnknownVal(cty.Number), nil
		} else if same.True() {
			return cty.NumberIntVal(int64(i)), nil
		}
	}
	return cty.NilVal, errors.New("the list has no such element")
}), nil, function.Parameter{Name: "list", Type: cty.DynamicPseudoType}, nullable))

// lookup differs from cty's in that its default may be null, unknown or left out.
var lookup = function.New(withParams(specify(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	typ := args[0].Type()
	if !typ.IsMapType() && !typ.IsObjectType() || len(args) > 3 {
		return cty.NilVal, errors.New("the arguments are not a map, a key and a default")
	}
	fallback, err := cty.NilVal, fmt.Errorf("there is no key %q", args[1].AsString())
	if len(args) == 3 {
		if fallback, err = args[2], nil; typ.IsMapType() {
			if fallback, err = convert.Convert(fallback, typ.ElementType()); err != nil {
				return cty.NilVal, errors.New("the default does not have the type of the map's elements")
			}
		}
	}
	if found, diags := hcl.Index(args[0], args[1], nil); !diags.HasErrors() {
		return found, nil
	}
	return fallback, err
}), &anyValue, function.Parameter{Name: "map", Type: cty.DynamicPseudoType}, function.Parameter{Name: "key", Type: cty.String}))

var transpose = define(cty.Map(cty.List(cty.String)), func(args []cty.Value) (cty.Value, error) {
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(cty.Map(cty.List(cty.String))), nil
	}
	keys := map[string][]cty.Value{}
	for key, list := range args[0].Elements() {
		if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, errors.New("a list or an element is null")
		}
		for _, element := range list.Elements() {
			keys[element.AsString()] = append(keys[element.AsString()], key)
		}
	}
	if len(keys) == 0 {
		return cty.MapValEmpty(cty.List(cty.String)), nil
	}
	lists := map[string]cty.Value{}
	for element, found := range keys {
		lists[element] = cty.ListVal(found)
	}
	return cty.MapVal(lists), nil
}, cty.Map(cty.List(cty.String)))

func withParams(spec *function.Spec, variadic *function.Parameter, params ...function.Parameter) *function.Spec {
	spec.Params, spec.VarParam = params, variadic
	return spec
}

// contains also looks for a null that has no type, as every null in a plan's JSON is. cty's own gives unknown for it.
var contains = function.New(&function.Spec{
	Params: []function.Parameter{
		{Name: "list", Type: cty.DynamicPseudoType},
		{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
	},
	Type: function.StaticReturnType(cty.Bool),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if args[1].IsNull() {
			args[1] = cty.NullVal(cty.String) // nulls are equal whatever their types
		}
		return stdlib.Contains(args[0], args[1])
	},
})
