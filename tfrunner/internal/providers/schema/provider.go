package schema

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A Provider is the schema of a provider. It is safe for concurrent use.
type Provider struct {
	Config                             *Object // of the provider block
	Resources, DataSources, Ephemerals Types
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

// Read indexes a provider's response to GetSchema.
func Read(protocol wire.Protocol, response wire.Message) (*Provider, error) {
	config, err := decodeSchema(protocol, response.Get(wire.SchemaProvider))
	if err != nil {
		return nil, fmt.Errorf("read schema: %w", err)
	}
	index := func(number protowire.Number) Types {
		types := Types{}
		for entry := range response.All(number) {
			types[entry.Text(wire.Key)] = sync.OnceValues(func() (*Object, error) { return decodeSchema(protocol, entry.Get(wire.Value)) })
		}
		return types
	}
	return &Provider{
		Config:      config,
		Resources:   index(wire.SchemaResources),
		DataSources: index(wire.SchemaDataSources),
		Ephemerals:  index(wire.SchemaEphemerals),
	}, nil
}

func decodeSchema(protocol wire.Protocol, schema wire.Message) (*Object, error) {
	o, err := decodeBlock(protocol, schema.Get(schemaBlock))
	if err == nil {
		o.Version, o.Digest = schema.Int(schemaVersion), sha256.Sum256(schema)
	}
	return o, err
}
