package schema

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"sync"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A Provider is the schema of a provider. It is safe for concurrent use.
type Provider struct {
	Config                             *Object // of the provider block
	Resources, DataSources, Ephemerals Types
	Identities                         Types // the attributes by which the objects of a type of resource are imported
}

// Types holds schemas by the name of their type. Each is decoded when it is first asked for.
type Types map[string]func() (*Object, error)

// Get returns the schema of one type.
func (t Types) Get(name string) (*Object, error) {
	if decode := t[name]; decode != nil {
		return decode()
	}
	return nil, fmt.Errorf("the provider has no type %s", name)
}

// Read indexes a provider's responses to GetSchema and GetIdentitySchemas.
func Read(protocol wire.Protocol, response, identities wire.Message) (*Provider, error) {
	config, err := decodeSchema(protocol, response.Get(wire.SchemaProvider))
	if err != nil {
		return nil, fmt.Errorf("read schema: %w", err)
	}
	types := func(number protowire.Number) Types {
		return index(response.All(number), func(m wire.Message) (*Object, error) { return decodeSchema(protocol, m) })
	}
	return &Provider{
		Config:      config,
		Resources:   types(wire.SchemaResources),
		DataSources: types(wire.SchemaDataSources),
		Ephemerals:  types(wire.SchemaEphemerals),
		Identities:  index(identities.All(wire.IdentitySchemas), decodeIdentity),
	}, nil
}

func index(entries iter.Seq[wire.Message], decode func(wire.Message) (*Object, error)) Types {
	types := Types{}
	for entry := range entries {
		types[entry.Text(wire.Key)] = sync.OnceValues(func() (*Object, error) { return decode(entry.Get(wire.Value)) })
	}
	return types
}

func decodeIdentity(schema wire.Message) (*Object, error) {
	const attributes, requiredForImport = 2, 3
	fields, types := map[string]*Field{}, map[string]cty.Type{}
	for attribute := range schema.All(attributes) {
		typ, err := ctyjson.UnmarshalType(attribute.Get(attributeType))
		if err != nil {
			return nil, err
		}
		name := attribute.Text(attributeName)
		fields[name], types[name] = &Field{Type: typ, Required: attribute.Bool(requiredForImport)}, typ
	}
	return &Object{Fields: fields, Type: cty.Object(types)}, nil
}

func decodeSchema(protocol wire.Protocol, schema wire.Message) (*Object, error) {
	o, err := decodeBlock(protocol, schema.Get(schemaBlock))
	if err == nil {
		o.Version, o.Digest = schema.Int(schemaVersion), sha256.Sum256(schema)
	}
	return o, err
}
