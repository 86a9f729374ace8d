package look

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

var (
	errNoData = errors.New("a data source does not find it")
	notFound  = regexp.MustCompile(`(?i)not ?found|couldn't find|NonExistent|does not exist`)
)

// dataFunction returns the function data of the profiles, which leaves in failure why it failed.
func (p Provider) dataFunction(ctx context.Context, t *Target, failure *error) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}, {Type: cty.DynamicPseudoType}},
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (v cty.Value, err error) {
			typeName, given := args[0].AsString(), args[1].AsValueMap()
			if known, ok := p.Facts.Load(typeName); ok && len(given) == 0 {
				return known.(cty.Value), nil
			}
			if slices.ContainsFunc(slices.Collect(maps.Values(given)), cty.Value.IsNull) {
				return v, errors.New("it has no name")
			}
			switch v, err = p.ReadData(ctx, typeName, given, t.names["region"]); {
			case err == nil && len(given) == 0:
				p.Facts.Store(typeName, v)
			case err != nil && len(given) > 0 && notFound.MatchString(err.Error()):
				*failure = errNoData
			case err != nil:
				*failure = err
			}
			return v, err
		},
	})
}

// ReadData reads a data source with some arguments, and in a region unless that is "".
func (p Provider) ReadData(ctx context.Context, typeName string, given map[string]cty.Value, region string) (cty.Value, error) {
	o, err := p.Types.DataSources.Get(typeName)
	if err != nil {
		return cty.NilVal, err
	}
	config, err := o.Encode(o.Build(func(name string, f *schema.Field) cty.Value {
		if v, ok := given[name]; ok {
			return v
		} else if name == "region" && region != "" && len(given) > 0 {
			return cty.StringVal(region)
		}
		return f.Absent()
	}))
	if err != nil {
		return cty.NilVal, err
	}
	response, err := ask(ctx, p.Call, wire.ReadDataSource, wire.Message{}.With(typeField, []byte(typeName)).With(dataConfig, config))
	if err != nil {
		return cty.NilVal, err
	}
	return o.Decode(response.Get(dataState))
}
