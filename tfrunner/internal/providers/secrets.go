package providers

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// valueFields gives, for each call that may bring a new secret, the field of its request and of its response that does.
var valueFields = map[wire.Method]struct{ request, response protowire.Number }{
	wire.ValidateProvider:   {request: 1},
	wire.Configure:          {request: 2},
	wire.ValidateResource:   {request: 2},
	wire.ReadResource:       {request: 2, response: 1},
	wire.PlanChange:         {request: 4, response: 1},
	wire.ApplyChange:        {request: 4, response: 1},
	wire.ValidateDataSource: {request: 2},
	wire.ReadDataSource:     {request: 2, response: 1},
	wire.ValidateEphemeral:  {request: 2},
	wire.OpenEphemeral:      {request: 2, response: 3},
}

// minCredential leaves out a provider block's dummy keys, such as "test", which would mask ordinary words.
const minCredential = 8

// learnSecrets reports the values that the schema marks as sensitive, before Terraform can quote them.
func (p *proxy) learnSecrets(ctx context.Context, c call, next handler) (wire.Message, error) {
	fields, carries := valueFields[c.method]
	if !carries {
		return next(ctx, c)
	}
	object, err := p.schemaOf(c)
	if err != nil {
		return next(ctx, c) // the provider will say that it has no such type
	}
	secrets := secretsIn(object, c.request.Get(fields.request), isMarked)
	if object == p.types.Config {
		secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minCredential })
	}
	p.noteSecrets(secrets)

	response, err := next(ctx, c)
	isSecret := isMarked
	if c.method == wire.OpenEphemeral { // all that it fetches is as good as sensitive
		isSecret = func(f *schema.Field) bool { return isMarked(f) || f.Computed && !f.Optional }
	}
	p.noteSecrets(secretsIn(object, response.Get(fields.response), isSecret))
	return response, err
}

// schemaOf returns the schema of the values in a call.
func (p *proxy) schemaOf(c call) (*schema.Object, error) {
	switch c.method {
	case wire.ValidateProvider, wire.Configure:
		return p.types.Config, nil
	case wire.ValidateDataSource, wire.ReadDataSource:
		return p.types.DataSources.Get(c.request.Text(typeField))
	case wire.ValidateEphemeral, wire.OpenEphemeral:
		return p.types.Ephemerals.Get(c.request.Text(typeField))
	}
	return p.types.Resources.Get(c.request.Text(typeField))
}

func (p *proxy) noteSecrets(secrets []string) {
	secrets = slices.DeleteFunc(secrets, func(secret string) bool {
		_, noted := p.secrets.LoadOrStore(secret, true)
		return noted
	})
	if len(secrets) > 0 {
		p.note(Report{Secrets: secrets})
	}
}

func isMarked(f *schema.Field) bool { return f.Sensitive || f.WriteOnly }

// secretsIn returns the strings in the secret fields of an encoded value, at any depth.
func secretsIn(object *schema.Object, encoded wire.Message, isSecret func(*schema.Field) bool) (secrets []string) {
	if encoded == nil || !hasField(object, isSecret) {
		return nil
	}
	value, err := object.Decode(encoded)
	if err != nil {
		return nil // nor can its receiver decode it
	}
	object.Rewrite(value, func(f *schema.Field, v cty.Value) cty.Value {
		if isSecret(f) {
			secrets = append(secrets, eval.Strings(v)...)
		}
		return v
	})
	return secrets
}

func hasField(object *schema.Object, test func(*schema.Field) bool) bool {
	for _, f := range object.Fields {
		if test(f) || f.Nested != nil && hasField(f.Nested, test) {
			return true
		}
	}
	return false
}
