package look

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// Limit is the longest that one look takes. Some reads wait for minutes for an object that is missing.
const Limit = 30 * time.Second

// ErrSlow is why a look that has reached the [Limit] is [Unclear].
var ErrSlow = fmt.Errorf("the provider gave no answer in %s", Limit)

// Fields of the messages that a look sends and gets.
const (
	typeField = 1

	readState, readPrivate, readIdentityField                   = 2, 3, 6
	readNewState, readNewPrivate, readDeferred, readNewIdentity = 1, 3, 4, 5
	importIdentity, identityData, importedResources             = 4, 1, 1
	importedState, importedPrivate, importedIdentity            = 2, 3, 4
	dataConfig, dataState                                       = 2, 1
)

// A Caller makes one call to a provider that is configured.
type Caller func(ctx context.Context, method wire.Method, request wire.Message) (wire.Message, error)

// A Provider is a provider under one configuration.
type Provider struct {
	Types *schema.Provider
	Call  Caller
	Try   Caller    // for a read under an id that is made up, which may crash the provider
	Facts *sync.Map // keeps the data sources without arguments, such as the account
}

// A Result is what a look has shown.
type Result int

// The results.
const (
	Unnamed Result = iota // its arguments do not say which object it will be
	Unclear               // the read failed, or only gave back what it was sent
	Absent
	Present
)

// A Sighting is the outcome of a look.
type Sighting struct {
	Result Result
	Err    error // why it is Unclear

	// These describe an object that is Present. The planned arguments fill in what a read does not give.
	State, Private, Identity wire.Message
	Differs                  bool // one of its words is not as planned
}

// An answer is an object as a read takes or gives it.
type answer struct {
	state             cty.Value
	private, identity wire.Message
}

var (
	errEcho    = errors.New("the provider's read only gives back what it is sent")
	errAnother = errors.New("the provider's read gives an object of another name")
)

// Find looks for an object.
func (p Provider) Find(ctx context.Context, t *Target) Sighting {
	ctx, cancel := context.WithTimeout(ctx, Limit)
	defer cancel()
	sent, err := p.probe(ctx, t)
	switch {
	case errors.Is(err, errNoData):
		return Sighting{Result: Absent}
	case err != nil:
		return Sighting{Result: Unclear, Err: err}
	case sent == nil:
		return Sighting{}
	}
	call := p.Call
	if t.guess != "" {
		call = p.Try
	}
	got, err := t.read(ctx, call, *sent)
	there := err == nil && !got.state.IsNull()
	if there {
		there, err = p.judge(ctx, t, *sent, got.state)
	}
	switch {
	case err != nil:
		return Sighting{Result: Unclear, Err: err}
	case !there:
		return Sighting{Result: Absent}
	}
	state, err := t.schema.Encode(t.schema.Build(func(name string, _ *schema.Field) cty.Value {
		if isZero(got.state.GetAttr(name)) {
			return t.planned.GetAttr(name)
		}
		return got.state.GetAttr(name)
	}))
	differs := len(t.fields(func(name string, f *schema.Field) bool {
		return isArgument(f) && !f.Computed && t.word(name) != "" && wordIn(got.state.GetAttr(name)) != "" && !resembles(t.word(name), wordIn(got.state.GetAttr(name)))
	})) > 0
	return Sighting{Result: Present, Err: err, State: state, Private: got.private, Identity: got.identity, Differs: differs}
}

// resembles allows for a provider that gives a name in another case, or within a longer one.
func resembles(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	return strings.Contains(a, b) || strings.Contains(b, a)
}

// probe returns what to send for a target, or nil if it has no id. That is only its words, so that all else in an answer is news.
func (p Provider) probe(ctx context.Context, t *Target) (*answer, error) {
	base, err := answer{state: t.schema.Empty()}, error(nil)
	id := t.Guess()
	switch {
	case t.profile.ID != nil:
		scope := t.scope().NewChild()
		scope.Functions = map[string]function.Function{"data": p.dataFunction(ctx, t, &err)}
		v := evaluate(t.profile.ID, scope)
		if v.IsNull() || v.AsString() == "" {
			return nil, err
		}
		id = v.AsString()
	case t.identity != nil:
		identity, whole := t.plannedIdentity()
		if !whole {
			return nil, nil
		}
		if base, err = p.importByIdentity(ctx, t, identity); err != nil {
			return nil, err
		}
	case id == "":
		return nil, nil
	}
	imported := base.state
	base.state = t.schema.Build(func(name string, f *schema.Field) cty.Value {
		switch {
		case name == "id" && f.Type == cty.String && id != "":
			return cty.StringVal(id)
		case t.word(name) != "" || t.names[name] != "" || slices.Contains(slices.Concat(t.profile.Names, t.profile.Needs, t.profile.Parts), name):
			return t.planned.GetAttr(name)
		}
		return imported.GetAttr(name)
	})
	return &base, nil
}

// importByIdentity has the provider turn an identity into the state that a read needs. Like a read, that changes nothing.
func (p Provider) importByIdentity(ctx context.Context, t *Target, identity cty.Value) (answer, error) {
	encoded, err := t.identity.Encode(identity)
	if err != nil {
		return answer{}, err
	}
	response, err := ask(ctx, p.Call, wire.ImportState, t.about().With(importIdentity, wire.Message{}.With(identityData, encoded)))
	if err != nil {
		return answer{}, err
	}
	for imported := range response.All(importedResources) {
		if state, err := t.schema.Decode(imported.Get(importedState)); err == nil && !state.IsNull() && imported.Text(typeField) == t.Type {
			return answer{cty.UnknownAsNull(state), imported.Get(importedPrivate), imported.Get(importedIdentity)}, nil
		}
	}
	return answer{}, errors.New("the provider does not know its identity")
}

func (t *Target) about() wire.Message { return wire.Message{}.With(typeField, []byte(t.Type)) }

func ask(ctx context.Context, call Caller, method wire.Method, request wire.Message) (wire.Message, error) {
	response, err := call(ctx, method, request)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
		return nil, ErrSlow
	} else if err != nil {
		return nil, err
	}
	return response, response.Err(method.Diagnostics())
}

func (t *Target) read(ctx context.Context, call Caller, sent answer) (answer, error) {
	state, err := t.schema.Encode(sent.state)
	if err != nil {
		return answer{}, err
	}
	response, err := ask(ctx, call, wire.ReadResource, t.about().With(readState, state).WithAny(readPrivate, sent.private).WithAny(readIdentityField, sent.identity))
	switch {
	case err != nil:
		return answer{}, err
	case response.Get(readDeferred) != nil:
		return answer{}, errors.New("the provider has put off the read")
	case len(response.Get(readNewState)) == 0:
		return answer{state: cty.NullVal(t.schema.Type)}, nil
	}
	got, err := t.schema.Decode(response.Get(readNewState))
	if err != nil {
		return answer{}, err
	}
	return answer{cty.UnknownAsNull(got), response.Get(readNewPrivate), response.Get(readNewIdentity)}, nil
}

// judge reports whether an answer that is not null shows that the object is there.
func (p Provider) judge(ctx context.Context, t *Target, sent answer, got cty.Value) (bool, error) {
	if parts := t.parts(); len(parts) > 0 {
		return slices.ContainsFunc(parts, func(name string) bool { return !isZero(got.GetAttr(name)) }), nil
	}
	if name := t.names["name"]; name != "" && t.schema.Fields["name"] != nil && !resembles(name, wordIn(got.GetAttr("name"))) {
		return false, errAnother
	}
	news := t.fields(func(name string, _ *schema.Field) bool {
		return name != "id" && !isZero(got.GetAttr(name)) && !got.GetAttr(name).RawEquals(sent.state.GetAttr(name))
	})
	unfilled := t.fields(func(name string, f *schema.Field) bool {
		return f.IsBlock && name != "timeouts" && !isZero(t.planned.GetAttr(name))
	})
	switch {
	case len(news) > 0:
		return true, nil
	case t.guess == "": // a type such as an attachment has nothing more to show, while a list of rules may be empty
		return len(unfilled) == 0, nil
	case t.guess == "name" && p.tellsApart(ctx, t, sent, "id", "name"):
		return true, nil
	}
	return false, errEcho
}

// tellsApart reports whether a read finds nothing once some attributes are changed to a name that no object has.
func (p Provider) tellsApart(ctx context.Context, t *Target, sent answer, attributes ...string) bool {
	values := sent.state.AsValueMap()
	for _, name := range attributes {
		if v, ok := values[name]; ok && v.Type() == cty.String && !v.IsNull() {
			values[name] = cty.StringVal(v.AsString() + "0f0f")
		}
	}
	got, err := t.read(ctx, p.Try, answer{state: cty.ObjectVal(values), private: sent.private})
	return err == nil && got.state.IsNull()
}

// isZero reports whether a value holds nothing but what providers mix up with null: "", 0, false and empty collections.
func isZero(v cty.Value) bool {
	if v.IsNull() {
		return true
	}
	if v.Type().IsPrimitiveType() {
		return v.RawEquals(cty.StringVal("")) || v.RawEquals(cty.False) || v.RawEquals(cty.Zero)
	}
	if v.Type().IsMapType() {
		return v.LengthInt() == 0
	}
	return !slices.ContainsFunc(v.AsValueSlice(), func(element cty.Value) bool { return !isZero(element) })
}
