package providers

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// maxSchemas is how many are kept for one binary, each for another kind of environment.
const maxSchemas = 16

// A description is what a provider says of itself. It is a message with the fields below.
type description wire.Message

const (
	describedProtocol = 1 + iota
	describedSchema
	describedIdentities
)

func (d description) protocol() wire.Protocol {
	return wire.Protocol(wire.Message(d).Int(describedProtocol))
}
func (d description) schema() wire.Message     { return wire.Message(d).Get(describedSchema) }
func (d description) identities() wire.Message { return wire.Message(d).Get(describedIdentities) }

func newDescription(protocol wire.Protocol, schema, identities wire.Message) description {
	return description(wire.Message{}.WithInt(describedProtocol, uint64(protocol)).
		With(describedIdentities, identities).With(describedSchema, schema))
}

// describe asks an instance for its description.
func describe(ctx context.Context, m *member) (description, error) {
	const identityDiagnostics = 2
	schema, err := m.call(ctx, wire.GetSchema, nil)
	if err == nil {
		err = schema.Err(wire.SchemaDiagnostics)
	}
	if err != nil {
		return nil, fmt.Errorf("read schema: %w", err)
	}
	identities, err := m.call(ctx, wire.GetIdentitySchemas, nil)
	if err == nil || status.Code(err) == codes.Unimplemented { // as older providers answer
		err = identities.Err(identityDiagnostics)
	}
	if err != nil {
		return nil, fmt.Errorf("read identity schemas: %w", err)
	}
	return newDescription(m.protocol, schema, identities), nil
}

// needsSchemaCall reports whether each instance must be asked for its schema before all else.
func (d description) needsSchemaCall() bool {
	const schemaOptional = 2
	return !d.schema().Get(wire.SchemaCapabilities).Bool(schemaOptional)
}

// trim leaves out the types that are not in use. It leaves all in if the configuration expects a type
// that the provider lacks, because Terraform then looks through them for one to suggest.
func (d description) trim(u *Usage, address string) description {
	if u == nil {
		return d
	}
	found := map[typeName]bool{}
	schema := d.schema().Filter(func(f wire.Field) bool {
		kind, typed := blockKinds[f.Number]
		if !typed {
			return true
		}
		name := f.Value.Text(wire.Key)
		if u.Names[name] {
			found[typeName{kind, name}] = true
		}
		return u.Names[name]
	})
	for _, expected := range u.Expected[address] {
		if !found[expected] {
			return d
		}
	}
	identities := d.identities().Filter(func(f wire.Field) bool {
		return f.Number != wire.IdentitySchemas || u.Names[f.Value.Text(wire.Key)]
	})
	return newDescription(d.protocol(), schema, identities)
}
