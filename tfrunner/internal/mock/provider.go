// Package mock stands in for a provider. The real provider validates, plans and computes what it can with no
// network. The mock applies, makes up the rest, and notes what it made up or guessed.
package mock

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
)

// Options describe a mock.
type Options struct {
	Address string
	Stubs   Stubs
	Notes   *Notes            // may be nil
	Env     map[string]string // the caller's, from which only settings such as the region are read

	// Listener is the URL of the server that refuses the real provider's calls.
	// It is "" for a provider that cannot be cut off from the network, which is then never configured.
	Listener string

	// Ask makes a call on the real provider, which it first configures if there is a request for that.
	// The error says why the provider could not answer.
	Ask func(ctx context.Context, configure wire.Message, method wire.Method, request wire.Message) (wire.Message, error)
}

// A Provider stands in for a real one. It is safe for concurrent use.
type Provider struct {
	Options
	profile   *Profile
	types     schema.Provider
	presented *schema.Object // the provider block as Terraform knows it
	kinds     map[Kind]schema.Types
	plans     planCache

	mu     sync.Mutex
	issued map[string]int  // how many objects were created, by the digest of their arguments
	taken  map[string]bool // the seeds of the objects in the state
}

// New returns a mock of the provider with the given schemas. It checks the stubs against them.
func New(types schema.Provider, o Options) (*Provider, error) {
	if o.Notes == nil {
		o.Notes = NewNotes()
	}
	p := &Provider{
		Options: o, profile: ProfileFor(o.Address), types: types,
		presented: types.Config.WithString(AliasArgument),
		kinds:     map[Kind]schema.Types{Resource: types.Resources, DataSource: types.DataSources, Ephemeral: types.Ephemerals},
		issued:    map[string]int{}, taken: map[string]bool{},
	}
	o.Notes.know(o.Address, p.kinds)
	for _, t := range slices.SortedFunc(maps.Keys(o.Stubs), Type.Compare) {
		if err := p.check(t); err != nil {
			return nil, fmt.Errorf("stub for %s: %w", t.Name, err)
		}
	}
	return p, nil
}

func (p *Provider) schema(t Type) (*schema.Object, error) {
	types := p.kinds[t.Kind]
	if decode := types[t.Name]; decode != nil {
		return decode()
	}
	return nil, fmt.Errorf("the provider has no such %s%s", t.Kind.noun(), suggest.Hint(t.Name, slices.Sorted(maps.Keys(types))))
}

// check tries a stub's fixed values on an empty block.
func (p *Provider) check(t Type) error {
	o, err := p.schema(t)
	if err != nil {
		return err
	}
	supplied, err := p.Stubs[t].fixed()
	if err != nil {
		return err
	}
	c := &call{Provider: p, config: &Configuration{}, typ: t, schema: o}
	v := awaitSupplied(o, o.Rewrite(o.Empty(), awaitComputed), supplied, func(f *schema.Field) bool { return t.Kind != Resource || f.IsBlock })
	_, _, err = c.fill(v, supplied, seeds{}, false)
	return err
}

// Present returns a response to GetSchema as Terraform is to see it: a mock's block needs no arguments.
func Present(response wire.Message) wire.Message {
	return response.Edit(wire.SchemaProvider, func(m wire.Message) wire.Message { return schema.AddString(schema.Relax(m), AliasArgument) })
}

// ToValidate returns a request for validation as the real provider is to see it. It reports false if that is to be skipped.
func (p *Provider) ToValidate(method wire.Method, request wire.Message) (_ wire.Message, ok bool) {
	const providerConfig, typeName, config = 1, 1, 2
	if method == wire.ValidateProvider {
		c, err := p.configuration(request.Get(providerConfig))
		if err != nil {
			return nil, false
		}
		block, complete := p.blockToValidate(c)
		encoded, err := p.types.Config.Encode(hideMadeUp(block))
		return wire.Message{}.With(providerConfig, encoded), complete && err == nil
	}
	kind := map[wire.Method]Kind{wire.ValidateResource: Resource, wire.ValidateDataSource: DataSource, wire.ValidateEphemeral: Ephemeral}[method]
	if decode := p.kinds[kind][request.Text(typeName)]; decode != nil {
		if o, err := decode(); err == nil {
			request = hideMadeUpIn(o, request, config)
		}
	}
	return request, true
}

// awaitSupplied makes unknown each field that is supplied and not set, if the provider may return it so.
func awaitSupplied(o *schema.Object, v, supplied cty.Value, may func(*schema.Field) bool) cty.Value {
	return o.Build(func(name string, f *schema.Field) cty.Value {
		value := v.GetAttr(name)
		if supplied.Type().HasAttribute(name) && isUnset(f, value) && may(f) {
			return cty.UnknownVal(f.Type)
		}
		return value
	})
}
