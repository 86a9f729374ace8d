package mock

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

const readConfig = 2 // of a data source, and of an ephemeral resource

// read answers for a data source. One that needs no API is the real provider's.
func (c *call) read(ctx context.Context) (wire.Message, error) {
	const state, diagnostics = 1, 2
	if !c.configures() || !c.profile.offline.MatchString(c.typ.Name) {
		return c.lookUp(state, cty.NilVal)
	}
	response, err := c.ask(ctx, wire.ReadDataSource, c.request)
	if err != nil {
		return c.lookUp(state, cty.NilVal)
	}
	if response.Err(diagnostics) != nil {
		return response, nil //nolint:nilerr // the module's own mistake, which Terraform reports
	}
	computed, err := c.schema.Decode(response.Get(state))
	if err != nil {
		return nil, err
	}
	return c.lookUp(state, computed)
}

func (c *call) open(context.Context) (wire.Message, error) {
	const result = 3
	return c.lookUp(result, cty.NilVal)
}

// lookUp answers with an object that is found rather than created. The same arguments give the same object.
// A stub wins over what the real provider computed, which is cty.NilVal if it was not asked.
func (c *call) lookUp(result protowire.Number, computed cty.Value) (wire.Message, error) {
	config, err := c.schema.Decode(c.request.Get(readConfig))
	if err != nil {
		return nil, err
	}
	supplied, _, err := c.stub.supply(Read, config, c.config)
	if err != nil {
		return nil, err
	}
	v := c.schema.Build(func(name string, f *schema.Field) cty.Value {
		// Terraform lets a provider return any attribute of what it reads, and many do.
		switch unset := isUnset(f, config.GetAttr(name)); {
		case unset && supplied.Type().HasAttribute(name):
			return cty.UnknownVal(f.Type)
		case computed != cty.NilVal:
			return computed.GetAttr(name)
		case unset && c.hasExactForm(name):
			return cty.UnknownVal(f.Type)
		default:
			return config.GetAttr(name)
		}
	})
	m := memo{Seed: c.seed(config)}
	if computed == cty.NilVal {
		v = c.schema.Rewrite(v, awaitComputed)
	}
	c.Notes.offered(c.typ, c.stub, v)

	var wanted map[string]cty.Value
	var copied, heeded, invented []string
	if computed == cty.NilVal {
		q := c.query(config)
		wanted = q.wanted(inventor{call: c, seeds: seeds{m.Seed, m.Seed}})
		v, copied = c.readBack(v, q, config, supplied)
		v, heeded = c.heed(v, wanted, supplied)
	}
	if v, invented, err = c.fill(v, supplied, seeds{m.Seed, m.Seed}, false); err != nil {
		return nil, err
	}
	v, m.MadeUp = c.align(v, wanted, invented), union(invented, slices.Concat(copied, heeded))
	c.Notes.saw(c.typ, v, m, m, "")
	return c.respond(result, v)
}

// adopt answers an import with an object that has its id or identity. The plan that follows gives it the rest.
func (c *call) adopt(context.Context) (wire.Message, error) {
	const id, identity, imported, importedType, importedState, importedPrivate, importedIdentity = 2, 4, 1, 1, 2, 3, 4
	attributes := map[string]any{"id": c.request.Text(id)}
	if attributes["id"] == "" {
		var err error
		if attributes, err = c.identity(); err != nil {
			return nil, fmt.Errorf("read the identity: %w", err)
		}
	}
	state, _ := json.Marshal(attributes) // it was JSON before
	v, err := c.schema.Salvage(state)
	if err != nil {
		return nil, err
	}
	object, err := c.respond(importedState, v)
	object = object.With(importedType, []byte(c.typ.Name)).With(importedPrivate, memo{Seed: c.freshSeed(v), Imported: true}.bytes())
	return wire.Message{}.With(imported, object.WithAny(importedIdentity, c.request.Get(identity))), err
}

// identity returns the attributes of the identity in a request to import.
func (c *call) identity() (map[string]any, error) {
	const identity, identityData = 4, 1
	typ, err := c.types.Identities.Get(c.typ.Name)
	if err != nil {
		return nil, err
	}
	v, err := typ.Decode(c.request.Get(identity).Get(identityData))
	if err != nil {
		return nil, err
	}
	given, err := ToGo(v)
	maps.DeleteFunc(given, func(_ string, value any) bool { return value == nil })
	return given, err
}

func (c *call) hasExactForm(name string) bool {
	return slices.ContainsFunc(c.profile.formsFor(c.typ.Name+"."+name), func(f form) bool { return f.exact })
}
