package providers

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// skipSleep has the provider apply a time_sleep with no durations, and gives the result its own again.
func (p *proxy) skipSleep(ctx context.Context, c call, next handler) (wire.Message, error) {
	const typeName, sleep = 1, "time_sleep"
	if c.method != wire.ApplyChange || c.request.Text(typeName) != sleep {
		return next(ctx, c)
	}
	o, err := p.types.Resources.Get(sleep)
	if err != nil {
		return nil, err
	}
	planned, err := o.Decode(c.request.Get(applyPlanned))
	if err != nil {
		return nil, err
	}
	withDurations := func(duration func(name string) cty.Value) func(wire.Message) wire.Message {
		return func(m wire.Message) wire.Message {
			v, err := o.Decode(m)
			if err != nil || v.IsNull() {
				return m
			}
			edited, _ := o.Encode(o.Build(func(name string, _ *schema.Field) cty.Value { // the types are the same
				if slices.Contains([]string{"create_duration", "destroy_duration"}, name) {
					return duration(name)
				}
				return v.GetAttr(name)
			}))
			return edited
		}
	}
	none := withDurations(func(string) cty.Value { return cty.StringVal("0s") })
	response, err := next(ctx, c.with(c.method, c.request.Edit(applyPrior, none).Edit(applyPlanned, none)))
	if err != nil || planned.IsNull() {
		return response, err
	}
	return response.Edit(applyNewState, withDurations(planned.GetAttr)), nil
}
