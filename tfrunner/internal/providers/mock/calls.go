package mock

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A call is a request about one object.
type call struct {
	*Provider
	request  wire.Message
	settings Settings

	typeName string
	schema   *schema.Object
	stub     Stub
}

// A handler answers one method. Its numbers are those of fields in the request and the response.
type handler struct {
	kind        kind
	typeName    protowire.Number
	diagnostics protowire.Number
	answer      func(*call) (wire.Message, error)
}

// Answer returns the response to a call that is not delegated.
func (p *Provider) Answer(method wire.Method, request wire.Message, settings Settings) (response wire.Message, err error) {
	var h handler
	switch method {
	case wire.ValidateProvider, wire.CloseEphemeral, wire.PlanAction:
		return nil, nil
	case wire.InvokeAction:
		const completed = 2
		return wire.Message{}.With(completed, nil), nil
	case wire.UpgradeState:
		h = handler{p.resources, 1, 2, (*call).upgrade}
	case wire.MoveState:
		h = handler{p.resources, 5, 2, (*call).move}
	case wire.ImportState:
		h = handler{p.resources, 1, 2, (*call).adopt}
	case wire.ReadResource:
		h = handler{p.resources, 1, 2, (*call).refresh}
	case wire.PlanChange:
		h = handler{p.resources, 1, 4, (*call).plan}
	case wire.ApplyChange:
		h = handler{p.resources, 1, 3, (*call).apply}
	case wire.ReadDataSource:
		h = handler{p.dataSources, 1, 2, func(c *call) (wire.Message, error) { return c.read(1) }}
	case wire.OpenEphemeral:
		h = handler{p.ephemerals, 1, 1, func(c *call) (wire.Message, error) { return c.read(3) }}
	default:
		return nil, fmt.Errorf("a mock provider cannot answer %s", method)
	}

	c := &call{Provider: p, request: request, settings: settings, typeName: request.Text(h.typeName)}
	defer func() {
		if cause := recover(); cause != nil { // as cty does when the elements of a list differ in type
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			response, err = response.With(h.diagnostics, wire.Failure("Mocked "+c.typeName+" failed", err.Error())), nil
		}
	}()
	c.stub = h.kind.stubs[c.typeName]
	if c.schema, err = h.kind.schema(c.typeName); err != nil {
		return nil, err
	}
	return h.answer(c)
}

// A memo is what the mock keeps in a resource's private data.
type memo struct {
	Seed    []byte   `json:"seed"`
	Derived []string `json:"derived,omitempty"` // the attributes that a stub's function gave
}

func readMemo(private []byte) (m memo) {
	_ = json.Unmarshal(private, &m) // an object that is not yet created has none
	return m
}

func (m memo) bytes() []byte {
	data, _ := json.Marshal(m) // it has no value that can fail
	return data
}

// values decodes fields of the request.
func (c *call) values(numbers ...protowire.Number) ([]cty.Value, error) {
	values := make([]cty.Value, len(numbers))
	for i, number := range numbers {
		var err error
		if values[i], err = c.schema.Decode(c.request.Get(number)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// respond returns a message with v in one field.
func (c *call) respond(number protowire.Number, v cty.Value) (wire.Message, error) {
	encoded, err := c.schema.Encode(v)
	if err != nil {
		return nil, err
	}
	return wire.Message{}.With(number, encoded), nil
}

// restore answers with the raw state in a field of the request.
func (c *call) restore(rawState protowire.Number) (wire.Message, error) {
	const rawJSON, newState = 1, 1
	v, err := c.schema.Salvage(c.request.Get(rawState).Get(rawJSON))
	if err != nil {
		return nil, err
	}
	return c.respond(newState, v)
}

func (c *call) upgrade() (wire.Message, error) {
	const rawState = 3
	return c.restore(rawState)
}

func (c *call) move() (wire.Message, error) {
	const sourceState, sourcePrivate, targetPrivate = 4, 6, 3
	response, err := c.restore(sourceState)
	return response.With(targetPrivate, c.request.Get(sourcePrivate)), err
}

// adopt answers an import with an object that has the id, and nothing else but computed values.
func (c *call) adopt() (wire.Message, error) {
	const id, imported, importedType, importedState = 2, 1, 1, 2
	state, _ := json.Marshal(map[string]string{"id": c.request.Text(id)}) // strings cannot fail
	v, err := c.schema.Salvage(state)
	if err != nil {
		return nil, err
	}
	if v, err = c.complete(v, state); err != nil {
		return nil, err
	}
	object, err := c.respond(importedState, v)
	return wire.Message{}.With(imported, object.With(importedType, []byte(c.typeName))), err
}

func (c *call) refresh() (wire.Message, error) {
	const currentState, newState, private = 2, 1, 3
	c.take(readMemo(c.request.Get(private)).Seed)
	return wire.Message{}.With(newState, c.request.Get(currentState)).With(private, c.request.Get(private)), nil
}

func (c *call) plan() (wire.Message, error) {
	const priorState, proposedState, config, priorPrivate, plannedState, plannedPrivate = 2, 3, 4, 5, 1, 3
	values, err := c.values(priorState, proposedState, config)
	if err != nil {
		return nil, err
	}
	prior, planned := values[0], c.schema.Rewrite(values[1], dropWriteOnly)
	if !prior.IsNull() && !planned.IsNull() {
		planned = c.planUpdate(prior, planned, values[2], readMemo(c.request.Get(priorPrivate)).Derived)
	} else {
		planned = c.schema.Rewrite(planned, awaitComputed)
	}
	response, err := c.respond(plannedState, planned)
	return response.With(plannedPrivate, c.request.Get(priorPrivate)), err
}

// planUpdate keeps the computed values, but for those that follow from the arguments if these have changed.
func (c *call) planUpdate(prior, proposed, config cty.Value, derived []string) cty.Value {
	computed := func(name string, f *schema.Field) bool { return f.Computed && config.GetAttr(name).IsNull() }
	kept := c.schema.Build(func(name string, f *schema.Field) cty.Value {
		if computed(name, f) {
			return prior.GetAttr(name)
		}
		return proposed.GetAttr(name)
	})
	if kept.RawEquals(prior) {
		return prior
	}
	awaited := c.schema.Rewrite(kept, awaitComputed)
	return c.schema.Build(func(name string, f *schema.Field) cty.Value {
		switch {
		case !computed(name, f):
			return awaited.GetAttr(name)
		case name != "id" && slices.Contains(derived, name):
			return cty.UnknownVal(f.Type)
		default:
			return prior.GetAttr(name)
		}
	})
}

func (c *call) apply() (wire.Message, error) {
	const priorState, plannedState, plannedPrivate, newState, private = 2, 3, 5, 1, 2
	unchanged := wire.Message{}.With(newState, c.request.Get(priorState)).With(private, c.request.Get(plannedPrivate))
	values, err := c.values(priorState, plannedState)
	if err != nil {
		return unchanged, err
	}
	prior, planned := values[0], values[1]
	if planned.IsNull() {
		if _, _, err := c.stub.supply(Delete, prior); err != nil {
			return unchanged, err
		}
		return c.respond(newState, planned)
	}

	op, m := Update, readMemo(c.request.Get(plannedPrivate))
	if prior.IsNull() {
		op = Create
	}
	supplied, derived, err := c.stub.supply(op, planned)
	if err != nil {
		return unchanged, err
	}
	if m.Derived = derived; op == Create {
		m.Seed = c.freshSeed(c.request.Get(plannedState))
	}
	seed := c.seed(slices.Concat(m.Seed, c.request.Get(plannedState))) // so that an update repeats no value
	v, err := fill(c.schema, planned, supplied, inventor{c.typeName, seed, c.settings})
	if err != nil {
		return unchanged, err
	}
	response, err := c.respond(newState, v)
	return response.With(private, m.bytes()), err
}

// read answers for a data source or an ephemeral resource, in the given field.
func (c *call) read(result protowire.Number) (wire.Message, error) {
	const config = 2
	v, err := c.schema.Decode(c.request.Get(config))
	if err != nil {
		return nil, err
	}
	if v, err = c.complete(v, c.request.Get(config)); err != nil {
		return nil, err
	}
	return c.respond(result, v)
}

// complete returns an object that is looked up rather than created. The same arguments give the same object.
func (c *call) complete(v cty.Value, arguments []byte) (cty.Value, error) {
	supplied, _, err := c.stub.supply(Read, v)
	if err != nil {
		return cty.NilVal, err
	}
	v = awaitSupplied(c.schema, c.schema.Rewrite(v, awaitComputed), supplied)
	return fill(c.schema, v, supplied, inventor{c.typeName, c.seed(arguments), c.settings})
}

func (c *call) seed(arguments []byte) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %v %s", c.typeName, c.settings, arguments))
	return sum[:12]
}

// freshSeed returns a seed that follows from the arguments, and from the number of objects that had them before.
func (c *call) freshSeed(arguments []byte) []byte {
	base := c.seed(arguments)
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		seed := fmt.Appendf(slices.Clone(base), "%d", c.issued[string(base)])
		c.issued[string(base)]++
		if !c.taken[string(seed)] {
			return seed
		}
	}
}

// take notes the seed of an object in the state, which an earlier run may have made.
func (p *Provider) take(seed []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken[string(seed)] = true
}
