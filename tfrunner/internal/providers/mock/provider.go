// Package mock answers a provider's calls from its schema alone.
package mock

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suggest"
)

// A Provider stands in for a real one. It is safe for concurrent use.
type Provider struct {
	settings                           *schema.Object
	resources, dataSources, ephemerals kind

	mu     sync.Mutex
	issued map[string]int  // how many objects were created, by the digest of their arguments
	taken  map[string]bool // the seeds of the objects in the state
}

// A kind holds the types of resources, of data sources or of ephemeral resources.
type kind struct {
	noun  string
	types schema.Types
	stubs map[string]Stub
}

// New returns a mock of the provider with the given schema. It checks the stubs against it.
func New(s *schema.Provider, stubs Stubs) (*Provider, error) {
	p := &Provider{
		settings:    s.Config,
		resources:   kind{"resource", s.Resources, stubs.Resources},
		dataSources: kind{"data source", s.DataSources, stubs.DataSources},
		ephemerals:  kind{"ephemeral resource", s.Ephemerals, stubs.Ephemerals},
		issued:      map[string]int{},
		taken:       map[string]bool{},
	}
	for _, k := range []kind{p.resources, p.dataSources, p.ephemerals} {
		for _, name := range slices.Sorted(maps.Keys(k.stubs)) {
			if err := k.check(name, k.noun == p.resources.noun); err != nil {
				return nil, fmt.Errorf("stub for %s: %w", name, err)
			}
		}
	}
	return p, nil
}

func (k kind) schema(name string) (*schema.Object, error) {
	if decode := k.types[name]; decode != nil {
		return decode()
	}
	return nil, fmt.Errorf("the provider has no such %s%s", k.noun, suggest.Hint(name, slices.Sorted(maps.Keys(k.types))))
}

// check tries a stub's fixed values on an empty block.
func (k kind) check(name string, managed bool) error {
	o, err := k.schema(name)
	if err != nil {
		return err
	}
	supplied, _, err := Stub{Values: k.stubs[name].Values}.supply(Read, cty.NilVal)
	if err != nil {
		return err
	}
	v := o.Rewrite(o.Empty(), awaitComputed)
	if !managed {
		v = awaitSupplied(o, v, supplied)
	}
	_, err = fill(o, v, supplied, inventor{})
	return err
}

// Present returns a response to GetSchema as Terraform is to see it: a mock's block needs no arguments.
func Present(response wire.Message) wire.Message {
	return response.Edit(wire.SchemaProvider, schema.Relax)
}

// Delegate returns the request that the real provider is to answer in the mock's place, if there is one.
// That is only ever for validation.
func (p *Provider) Delegate(method wire.Method, request wire.Message) (_ wire.Message, ok bool) {
	const providerConfig, typeName, config = 1, 1, 2
	if method == wire.ValidateProvider {
		return hide(p.settings, request, providerConfig), p.isComplete(request.Get(providerConfig))
	}
	k := map[wire.Method]kind{
		wire.ValidateResource: p.resources, wire.ValidateDataSource: p.dataSources, wire.ValidateEphemeral: p.ephemerals,
	}[method]
	if k.types != nil {
		if o, err := k.schema(request.Text(typeName)); err == nil {
			request = hide(o, request, config)
		}
	}
	return request, method.Validates()
}

// isComplete reports whether a provider block has all that the real provider requires.
func (p *Provider) isComplete(config wire.Message) bool {
	v, err := p.settings.Decode(config)
	if err != nil || v.IsNull() {
		return false
	}
	for name, f := range p.settings.Fields {
		if f.Required && schema.IsEmpty(v.GetAttr(name)) {
			return false
		}
	}
	return true
}

// hide returns a request for validation without the made-up values in its configuration.
func hide(o *schema.Object, request wire.Message, config protowire.Number) wire.Message {
	if !invented.Match(request) {
		return request
	}
	return request.Edit(config, func(m wire.Message) wire.Message {
		if v, err := o.Decode(m); err == nil {
			if hidden, err := o.Encode(hideInvented(v)); err == nil {
				return hidden
			}
		}
		return m
	})
}

// Settings are what objects inherit from a provider block.
type Settings map[string]string

// Configure reads the settings in a request to configure the provider.
func (p *Provider) Configure(request wire.Message) Settings {
	const config = 2
	settings := Settings{}
	v, err := p.settings.Decode(request.Get(config))
	for _, name := range inherited {
		if err != nil || v.IsNull() || !v.Type().HasAttribute(name) {
			continue
		}
		if value := v.GetAttr(name); value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
			settings[name] = value.AsString()
		}
	}
	return settings
}
