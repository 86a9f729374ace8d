package mock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// Fields of the request to plan a change, and then of the response.
const (
	planPrior, planProposed, planConfig, planPriorPrivate, planPriorIdentity = 2, 3, 4, 5, 8

	planPlanned, planReplace, planPrivate, planDiagnostics, planLegacyTypes = 1, 2, 3, 4, 5
)

// A question is a change to plan.
type question struct {
	request                 wire.Message // for the real provider
	prior, proposed, config cty.Value
	memo                    memo
	changed                 []string // the arguments that differ from those last applied
}

// An answer is a planned change.
type answer struct {
	planned cty.Value
	extras  wire.Message // the real provider's diagnostics, and what forces replacement
	legacy  bool
	guess   string // why the real provider did not plan it
}

func (a answer) failed() bool { return a.extras.Err(planDiagnostics) != nil }

func (c *call) plan(ctx context.Context) (wire.Message, error) {
	values, err := c.values(planPrior, planProposed, planConfig)
	if err != nil {
		return nil, err
	}
	q := question{
		request: c.request.Without(planPriorPrivate, planPriorIdentity), prior: values[0],
		proposed: c.schema.Rewrite(values[1], dropWriteOnly), config: c.schema.Rewrite(values[2], dropWriteOnly),
	}
	if q.proposed.IsNull() {
		response, err := c.respond(planPlanned, q.proposed)
		return response.With(planPrivate, c.request.Get(planPriorPrivate)), err
	}
	next := memo{Arguments: digestArguments(c.schema, q.config), Settings: c.config.digest, Schema: c.schemaDigest()}

	var a answer
	if q.prior.IsNull() {
		a, err = c.planCreate(ctx, q, &next)
	} else {
		q.memo = readMemo(c.request.Get(planPriorPrivate))
		q.changed = q.memo.changed(next.Arguments, q.prior, q.config)
		a, err = c.planExisting(ctx, q, &next)
	}
	if err != nil || a.failed() {
		return a.extras, err
	}
	next.Legacy, q.memo.Next = a.legacy || q.memo.Legacy, &next
	response, err := c.respond(planPlanned, a.planned)
	// Only as a legacy provider may the mock add blocks, and keep the defaults that such a provider gave.
	return slices.Concat(response, a.extras).With(planPrivate, q.memo.bytes()).WithInt(planLegacyTypes, 1), err
}

func (c *call) planCreate(ctx context.Context, q question, next *memo) (answer, error) {
	a, err := c.consult(ctx, q)
	if err != nil || a.failed() {
		return a, err
	}
	if a.planned, err = c.leaveToStub(a, q.config); err != nil {
		return a, err
	}
	if a.planned = c.planMirror(a.planned, q.prior); a.guess != "" {
		next.Defaults = c.nullArguments(a.planned)
	}
	c.Notes.sawPlanned(c.typ, a.planned, *next)
	return a, nil
}

func (c *call) planExisting(ctx context.Context, q question, next *memo) (a answer, err error) {
	next.Seed, next.Derived = q.memo.Seed, q.memo.Derived
	next.MadeUp, _, next.repeated = q.split(q.memo.MadeUp)
	next.MadeUp = append(next.MadeUp, next.repeated...)
	next.Defaults, _, _ = q.split(q.memo.Defaults)
	switch {
	case q.memo.Imported:
		a, err = c.planImported(ctx, q, next)
	case len(q.changed) == 0 && q.memo.Settings == next.Settings && q.memo.Schema == next.Schema:
		a.planned = q.prior
	default:
		a, err = c.planUpdate(ctx, q, next)
	}
	c.Notes.saw(c.typ, q.prior, q.memo, *next, a.guess)
	return a, err
}

func (c *call) planUpdate(ctx context.Context, q question, next *memo) (answer, error) {
	a, err := c.consult(ctx, q)
	if err != nil || a.failed() {
		return a, err
	}
	if a.guess == "" {
		a.guess = c.doubt(q, a)
	} else {
		removed := slices.DeleteFunc(c.nullArguments(a.planned), func(name string) bool { return !slices.Contains(q.changed, name) })
		next.Defaults = append(next.Defaults, removed...)
	}
	if a.planned = c.planMirror(a.planned, q.prior); a.planned.RawEquals(q.prior) {
		return a, nil
	}
	// What a stub's function gave follows from the arguments, so it is asked for again.
	planned := a.planned
	a.planned = c.schema.Build(func(name string, f *schema.Field) cty.Value {
		if f.Computed && name != "id" && slices.Contains(q.memo.Derived, name) && q.config.GetAttr(name).IsNull() {
			return cty.UnknownVal(f.Type)
		}
		return planned.GetAttr(name)
	})
	return a, nil
}

// planImported updates an imported object to what a new one would be, since nothing is known of it but its identity.
func (c *call) planImported(ctx context.Context, q question, next *memo) (answer, error) {
	fresh := question{prior: cty.NullVal(c.schema.Type), proposed: q.config, config: q.config}
	none, err := c.schema.Encode(fresh.prior)
	if err != nil {
		return answer{}, err
	}
	fresh.request = q.request.Without(planPrior, planProposed).With(planPrior, none).With(planProposed, q.request.Get(planConfig))
	a, err := c.planCreate(ctx, fresh, next)
	if err != nil || a.failed() {
		return a, err
	}
	planned := a.planned
	a.planned = c.schema.Build(func(name string, f *schema.Field) cty.Value {
		if known := q.prior.GetAttr(name); !isUnset(f, known) && isUnset(f, q.config.GetAttr(name)) {
			return known
		}
		return planned.GetAttr(name)
	})
	a.extras = a.extras.Without(planReplace)
	a.guess = "a mock cannot read the object that is imported"
	return a, nil
}

// consult returns the real provider's plan, or else a guess.
func (c *call) consult(ctx context.Context, q question) (answer, error) {
	if a, found := c.plans.repeat(c, q); found {
		return a, nil
	}
	a, err := c.askToPlan(ctx, q.request)
	if err == nil && a.failed() {
		err = c.excuse(ctx, q, a.extras.Err(planDiagnostics))
	}
	if own, ok := errors.AsType[*ConfigError](err); ok && c.config.isNamedIn(own.Error()) {
		return a, err
	} else if ctx.Err() != nil {
		return a, ctx.Err()
	} else if err != nil {
		a = answer{planned: c.guessPlan(q), guess: fmt.Sprintf("the provider could not plan it offline (%v)", err)}
	}
	if a.failed() {
		return a, nil
	}
	return c.plans.reconcile(c, q, a), nil
}

func (c *call) askToPlan(ctx context.Context, request wire.Message) (answer, error) {
	response, err := c.ask(ctx, wire.PlanChange, request)
	if err != nil {
		return answer{}, err
	}
	a := answer{
		extras: response.Filter(func(f wire.Field) bool { return f.Number == planReplace || f.Number == planDiagnostics }),
		legacy: response.Bool(planLegacyTypes),
	}
	if !a.failed() {
		a.planned, err = c.schema.Decode(response.Get(planPlanned))
	}
	return a, err
}

// excuse returns the real provider's error if that may be the mock's doing, and nil if it is the module's.
func (c *call) excuse(ctx context.Context, q question, failure error) error {
	if !c.configures() || madeup.Token.MatchString(failure.Error()) {
		return failure
	}
	if hidden := hideMadeUpIn(c.schema, q.request, planProposed, planConfig); !slices.Equal(hidden, q.request) {
		if a, err := c.askToPlan(ctx, hidden); err != nil || !a.failed() {
			return failure
		}
	}
	return nil
}

// guessPlan plans from the schema alone. Every change is an update, and keeps the computed values.
func (c *call) guessPlan(q question) cty.Value {
	awaited := c.schema.Rewrite(q.proposed, awaitComputed)
	return c.schema.Build(func(name string, _ *schema.Field) cty.Value {
		if q.prior.IsNull() || slices.Contains(q.changed, name) {
			return awaited.GetAttr(name)
		}
		return q.prior.GetAttr(name)
	})
}

// nullArguments returns those that the real provider might have given a default.
func (c *call) nullArguments(planned cty.Value) (names []string) {
	for name, f := range c.schema.Fields {
		if f.Optional && !f.WriteOnly && f.Type.IsPrimitiveType() && planned.GetAttr(name).IsNull() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// leaveToStub returns a new object's plan in which the stub's fixed values win over the provider's.
func (c *call) leaveToStub(a answer, config cty.Value) (cty.Value, error) {
	supplied, err := c.stub.fixed()
	if err != nil || len(c.stub.Values) == 0 {
		return a.planned, err
	}
	planned := c.schema.Build(func(name string, f *schema.Field) cty.Value {
		// Where the provider did not plan, it is not known which blocks it adds.
		if supplied.Type().HasAttribute(name) && isUnset(f, config.GetAttr(name)) && (f.Computed || f.IsBlock && a.guess != "") {
			return cty.UnknownVal(f.Type)
		}
		return a.planned.GetAttr(name)
	})
	c.Notes.offered(c.typ, c.stub, planned)
	if !c.stub.KnownInPlan {
		return planned, nil
	}
	fl := c.newFiller(planned, supplied, seeds{}, a.legacy)
	fl.onlySupplied = true
	return fl.object(c.schema, planned, supplied, place{}), fl.err
}

// A ConfigError is the real provider's refusal of its offline configuration.
type ConfigError struct{ Cause error }

func (e *ConfigError) Error() string { return e.Cause.Error() }

// isNamedIn reports whether a message quotes a setting of the provider block, and so is about the module.
func (c *Configuration) isNamedIn(message string) bool {
	for name := range c.settings {
		if own := text(c.block.GetAttr(name)); own != "" && strings.Contains(message, own) {
			return true
		}
	}
	return false
}
