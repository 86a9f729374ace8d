package mock

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A call is a request about one object.
type call struct {
	*Provider
	request wire.Message
	config  *Configuration

	typ    Type
	schema *schema.Object
	stub   Stub
}

// A handler answers one method.
type handler struct {
	kind     Kind
	typeName protowire.Number // the field of the request
	answer   func(*call, context.Context) (wire.Message, error)
}

// upgradeIdentity is asked only for an object that was imported by its identity, since the mock gives no other one.
const upgradeIdentity wire.Method = "UpgradeResourceIdentity"

var handlers = map[wire.Method]handler{
	wire.UpgradeState:   {Resource, 1, (*call).upgrade},
	wire.MoveState:      {Resource, 5, (*call).move},
	wire.ImportState:    {Resource, 1, (*call).adopt},
	wire.ReadResource:   {Resource, 1, (*call).refresh},
	wire.PlanChange:     {Resource, 1, (*call).plan},
	wire.ApplyChange:    {Resource, 1, (*call).apply},
	wire.ReadDataSource: {DataSource, 1, (*call).read},
	wire.OpenEphemeral:  {Ephemeral, 1, (*call).open},
}

// Answer returns the response to a call about an object. The configuration is nil if Terraform has given none.
func (p *Provider) Answer(ctx context.Context, method wire.Method, request wire.Message, config *Configuration) (response wire.Message, err error) {
	h, found := handlers[method]
	switch {
	case method == wire.CloseEphemeral, method == wire.PlanAction:
		return nil, nil
	case method == wire.InvokeAction:
		const completed = 2
		return wire.Message{}.With(completed, nil), nil
	case method == upgradeIdentity:
		const rawIdentity, rawJSON, upgraded, identityData, dynamicJSON = 3, 1, 1, 1, 2
		value := wire.Message{}.With(dynamicJSON, request.Get(rawIdentity).Get(rawJSON))
		return wire.Message{}.With(upgraded, wire.Message{}.With(identityData, value)), nil
	case !found:
		return nil, fmt.Errorf("a mock provider cannot answer %s", method)
	case config == nil:
		config = &Configuration{block: cty.EmptyObjectVal, kept: cty.EmptyObjectVal}
	}

	c := &call{Provider: p, request: request, config: config, typ: Type{h.kind, request.Text(h.typeName)}}
	defer func() {
		if cause := recover(); cause != nil { // as cty does when the elements of a list differ in type
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			response, err = response.With(method.Diagnostics(), wire.Failure("Mocked "+c.typ.Name+" failed", err.Error())), nil
		}
	}()
	c.stub = p.Stubs[c.typ]
	if c.schema, err = p.schema(c.typ); err != nil {
		return nil, err
	}
	return h.answer(c, ctx)
}

// ask passes a call to the real provider.
func (c *call) ask(ctx context.Context, method wire.Method, request wire.Message) (wire.Message, error) {
	if c.config.err != nil {
		return nil, c.config.err
	}
	return c.Ask(ctx, c.config.request, method, request)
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

// upgrade leaves a state that does not fit the schema to the real provider, which knows what became of its attributes.
func (c *call) upgrade(ctx context.Context) (wire.Message, error) {
	const version, rawState, rawJSON, newState, diagnostics = 2, 3, 1, 1, 2
	if v, err := ctyjson.Unmarshal(c.request.Get(rawState).Get(rawJSON), c.schema.Type); err == nil && c.request.Int(version) == c.schema.Version {
		return c.respond(newState, v)
	}
	if response, err := c.ask(ctx, wire.UpgradeState, c.request); err == nil && response.Err(diagnostics) == nil {
		return response, nil
	}
	return c.restore(rawState)
}

// move lets the real provider refuse a move between two types, or rename the attributes.
func (c *call) move(ctx context.Context) (wire.Message, error) {
	const sourceState, sourcePrivate, targetState, diagnostics, targetPrivate = 4, 6, 1, 2, 3
	response, err := c.ask(ctx, wire.MoveState, c.request.Without(sourcePrivate))
	if err != nil || response.Err(diagnostics) != nil && !c.configures() {
		response, err = c.restore(sourceState)
	}
	response = response.Filter(func(f wire.Field) bool { return f.Number == targetState || f.Number == diagnostics })
	return response.With(targetPrivate, c.request.Get(sourcePrivate)), err
}

// locations are the settings that say where a provider works. An object may have its own.
var locations = []string{"region", "project", "zone", "subscription_id"}

// where returns the locations of an object, as one string.
func (c *call) where(v cty.Value) (all string) {
	for _, name := range locations {
		var own string
		if c.schema.Fields[name] != nil {
			own = text(v.GetAttr(name))
		}
		all += cmp.Or(own, c.config.settings[name]) + "\n"
	}
	return all
}

// seed follows from the values that an object has, and not from its schema, so that an upgrade of the provider changes
// no made-up value. It takes from the provider block only where it works, so that a new default tag changes none either.
func (c *call) seed(v cty.Value) []byte {
	rest := merged(v.AsValueMap())
	for _, name := range locations {
		delete(rest, name)
	}
	return []byte(digestOf([]byte(c.typ.Name), []byte(c.config.alias), []byte(c.where(v)), essence(cty.ObjectVal(rest))))
}

// freshSeed returns a seed that follows from the arguments, and from the number of objects that had them before.
func (c *call) freshSeed(v cty.Value) []byte {
	base := string(c.seed(v))
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		seed := fmt.Sprint(base, c.issued[base])
		c.issued[base]++
		if !c.taken[seed] {
			return []byte(seed)
		}
	}
}

// take notes the seed of an object in the state, which an earlier run may have made.
func (p *Provider) take(seed []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken[string(seed)] = true
}
