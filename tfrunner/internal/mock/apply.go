package mock

import (
	"context"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// apply pretends to carry out a planned change. It never asks the real provider.
func (c *call) apply(context.Context) (wire.Message, error) {
	const priorState, plannedState, plannedPrivate, newState, private, legacyTypes = 2, 3, 5, 1, 2, 4
	before := readMemo(c.request.Get(plannedPrivate))
	after := before.Next
	before.Next = nil
	unchanged := wire.Message{}.With(newState, c.request.Get(priorState)).With(private, before.bytes())
	values, err := c.values(priorState, plannedState)
	if err != nil {
		return unchanged, err
	}
	prior, planned := values[0], values[1]
	if planned.IsNull() {
		if _, _, err := c.stub.supply(Delete, prior, c.config); err != nil {
			return unchanged, err
		}
		c.Notes.forget(before.Seed)
		return c.respond(newState, planned)
	}
	if after == nil { // Terraform has a change of its own, such as to what is sensitive
		after = &before
	}

	op := Update
	if prior.IsNull() {
		op, after.Seed = Create, c.freshSeed(planned)
	}
	supplied, derived, err := c.stub.supply(op, planned, c.config)
	if err == nil && op == Create {
		err = c.refuseOverruled(planned, supplied, derived, after.Arguments)
	}
	if err != nil {
		return unchanged, err
	}
	change := slices.Concat(after.Seed, c.seed(planned))
	v, madeUp, err := c.fill(planned, c.applyMirror(planned, supplied), seeds{after.Seed, change}, after.Legacy)
	if err != nil {
		return unchanged, err
	}
	after.Derived, after.MadeUp = derived, union(after.MadeUp, madeUp)
	c.Notes.saw(c.typ, v, *after, *after, "")
	c.keep(v, *after)
	response, err := c.respond(newState, v)
	return response.With(private, after.bytes()).WithInt(legacyTypes, 1), err
}

// refuseOverruled fails if a stub's function gives a value that the provider has already put in the plan.
func (c *call) refuseOverruled(planned, supplied cty.Value, derived []string, arguments map[string]string) error {
	for _, name := range derived {
		f := c.schema.Fields[name]
		if f == nil || f.Nested != nil || arguments[name] != "" || planned.GetAttr(name).IsNull() || !planned.GetAttr(name).IsWhollyKnown() {
			continue
		}
		if given, err := convert.Convert(supplied.GetAttr(name), f.Type); err != nil || !given.RawEquals(planned.GetAttr(name)) {
			return fmt.Errorf("%s: the stub's function has no effect, because the provider gave this attribute its value in the plan", name)
		}
	}
	return nil
}
