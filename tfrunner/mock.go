package tfrunner

import (
	"maps"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/load"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
)

// AllProviders is the Provider of a [Mock] of every provider that reaches outside the sandbox, but for external.
const AllProviders = "all"

// A Mock stands in for a provider in a sandbox. The real provider validates and plans, with no credentials and
// no network. Nothing is applied: computed values come from a [Stub], or else are made up. A check
// that a made-up value or a guessed action would decide fails with [tfplan.ErrMocked].
//
// Several mocks may name one provider. Their stubs are joined, and the last value wins. When anything
// is mocked, the *.auto.tfmock.hcl files in Config.Dir come first.
// A mock or a stub that the module does not use is an error, unless it went through [Share].
type Mock struct {
	// Provider is the module's name for it, such as "aws", or its source, or [AllProviders].
	// If it is empty, the providers of the stubs' types are mocked.
	Provider string

	// Real leaves the provider real, though [AllProviders] or a stub would mock it. Such a Mock has no stubs.
	Real bool

	// Stubs by type, such as "aws_vpc".
	Resources, DataSources, Ephemerals map[string]Stub

	// RemoteStates gives the outputs of terraform_remote_state data sources by address,
	// such as "data.terraform_remote_state.network". The key "*" stands for all others.
	RemoteStates map[string]map[string]any

	shared *mockset.Usage
}

// A Stub supplies computed values for every object of one type. Values are plain Go values,
// as for encoding/json, by attribute name. What the configuration sets is left as it is.
type Stub struct {
	Values map[string]any

	// KnownInPlan gives a resource its Values in the plan, where count and for_each can use them, rather than on apply.
	KnownInPlan bool

	// Func, if set, is called for each operation, from several goroutines at once.
	// Its values win over Values, and its error fails the operation.
	Func func(MockCall) (map[string]any, error)
}

// A MockCall is one operation on a mocked object.
type MockCall struct {
	Op MockOp

	// Args holds the object's attributes as encoding/json would decode them, with json.Number for
	// numbers. Those that are null or still to be computed are nil.
	Args map[string]any

	// Provider holds the arguments of the object's provider block in the same way.
	Provider map[string]any
	// Alias is that block's alias, or "" for the default configuration.
	Alias string
}

// A MockOp is the kind of a [MockCall].
type MockOp string

// The operations on mocked objects.
const (
	MockCreate MockOp = "create"
	MockUpdate MockOp = "update"
	MockDelete MockOp = "delete"
	MockRead   MockOp = "read" // of a data source or an ephemeral resource
)

// LoadMocks reads mock files, in the form of Terraform's own .tfmock.hcl, for [Config.Mocks].
// A directory stands for the .tfmock.hcl files in it. Each file mocks the providers of the types that it names.
func LoadMocks(paths ...string) ([]Mock, error) {
	var mocks []Mock
	specs, err := load.Mocks(paths...)
	for _, spec := range specs {
		mocks = append(mocks, mockOf(spec))
	}
	return mocks, err
}

// ParseMock is [LoadMocks] for the text of one file, such as an embedded one. The name is for messages.
func ParseMock(name string, text []byte) (Mock, error) {
	spec, err := load.ParseMock(name, text)
	if err != nil {
		return Mock{}, err
	}
	return mockOf(spec), nil
}

func mockOf(spec mockset.Spec) Mock {
	m := Mock{Resources: map[string]Stub{}, DataSources: map[string]Stub{}, Ephemerals: map[string]Stub{}, RemoteStates: spec.RemoteStates}
	for t, stub := range spec.Stubs {
		m.byKind()[t.Kind][t.Name] = Stub{Values: stub.Values, KnownInPlan: stub.KnownInPlan && t.Kind == mock.Resource}
	}
	return m
}

// mockSpecs returns the mocks in a form that shares no map with the caller.
func mockSpecs(list []Mock) (specs []mockset.Spec) {
	for _, m := range list {
		spec := mockset.Spec{Provider: m.Provider, Real: m.Real, Stubs: mock.Stubs{}, RemoteStates: maps.Clone(m.RemoteStates), Shared: m.shared}
		for kind, stubs := range m.byKind() {
			for name, s := range stubs {
				spec.Stubs[mock.Type{Kind: kind, Name: name}] = s.internal()
			}
		}
		specs = append(specs, spec)
	}
	return specs
}

func (m Mock) byKind() map[mock.Kind]map[string]Stub {
	return map[mock.Kind]map[string]Stub{mock.Resource: m.Resources, mock.DataSource: m.DataSources, mock.Ephemeral: m.Ephemerals}
}

func (s Stub) internal() mock.Stub {
	stub := mock.Stub{Values: maps.Clone(s.Values), KnownInPlan: s.KnownInPlan}
	if s.Func != nil {
		stub.Func = func(c mock.Call) (map[string]any, error) {
			return s.Func(MockCall{Op: MockOp(c.Op), Args: c.Args, Provider: c.Provider, Alias: c.Alias})
		}
	}
	return stub
}
