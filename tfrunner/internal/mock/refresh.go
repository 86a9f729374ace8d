package mock

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// refresh reads an object back as it was applied, with the attributes that its type has gained since.
func (c *call) refresh(ctx context.Context) (wire.Message, error) {
	const currentState, newState, private, currentIdentity, newIdentity = 2, 1, 3, 6, 5
	v, err := c.schema.Decode(c.request.Get(currentState))
	if err != nil {
		return nil, err
	}
	m := readMemo(c.request.Get(private))
	c.take(m.Seed)
	response := wire.Message{}.With(newState, c.request.Get(currentState)).With(private, c.request.Get(private))
	if !v.IsNull() && m.Schema != "" && m.Schema != c.schemaDigest() {
		var madeUp []string
		if v, madeUp, err = c.fill(c.withNewAttributes(ctx, v, m), cty.EmptyObjectVal, seeds{m.Seed, m.Seed}, m.Legacy); err != nil {
			return nil, err
		}
		m.MadeUp = union(m.MadeUp, madeUp)
		response, err = c.respond(newState, v)
		response = response.With(private, m.bytes())
	}
	c.Notes.saw(c.typ, v, m, m, "")
	c.keep(v, m)
	return response.WithAny(newIdentity, c.request.Get(currentIdentity)), err
}

func (c *call) schemaDigest() string { return digestOf(c.schema.Digest[:]) }

// withNewAttributes stands for a real read after an upgrade of the provider, which sets the attributes that are new.
// The provider plans the arguments that were last applied, and so gives each its default, or leaves it to be made up.
func (c *call) withNewAttributes(ctx context.Context, v cty.Value, m memo) cty.Value {
	const typeName = 1
	arguments := c.schema.Rewrite(v, func(f *schema.Field, v cty.Value) cty.Value {
		if f.Computed && !f.Optional {
			return f.Absent()
		}
		return v
	})
	config, errConfig := c.respond(planConfig, c.schema.Build(func(name string, f *schema.Field) cty.Value {
		if m.Arguments[name] == "" {
			return f.Absent()
		}
		return arguments.GetAttr(name)
	}))
	state, errState := c.schema.Encode(v)
	if errConfig != nil || errState != nil {
		return v
	}
	a, err := c.askToPlan(ctx, slices.Concat(wire.Message{}.With(typeName, []byte(c.typ.Name)).With(planPrior, state).With(planProposed, state), config))
	if err != nil || a.failed() {
		return v // the plan that follows shows them as changes, or is a guess
	}
	return fillNulls(v, a.planned)
}

// fillNulls returns v with the values that more has where v is null.
func fillNulls(v, more cty.Value) cty.Value {
	switch {
	case v.IsNull():
		return more
	case !v.CanIterateElements() || more.IsNull() || !more.IsKnown() || !v.Type().Equals(more.Type()) || v.RawEquals(more):
		return v
	case v.Type().IsSetType():
		return schema.MapElements(v, func(_ string, element cty.Value) cty.Value {
			for _, other := range more.Elements() {
				if fillNulls(element, other).RawEquals(other) {
					return other
				}
			}
			return element
		})
	default:
		return mapPairs(more, v, func(more, v cty.Value) cty.Value { return fillNulls(v, more) })
	}
}
