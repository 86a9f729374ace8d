package tfrunner

import (
	"maps"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/mock"
)

// A Mock stands in for a provider in a sandbox. It has the provider's schema, validation and
// functions, but the provider is never configured, so it needs no credentials and calls no API.
// Computed values are unknown in a plan. On apply they come from a [Stub], or else are made up.
type Mock struct {
	Provider string // the module's name for it, such as "aws", or its source

	// Stubs by type, such as "aws_vpc". A type that the provider lacks is an error.
	Resources, DataSources, Ephemerals map[string]Stub
}

// A Stub supplies computed values for every object of one type. Values are plain Go values,
// as for encoding/json, by attribute name. What the configuration sets is left as it is.
type Stub struct {
	Values map[string]any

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
}

// A MockOp is the kind of a [MockCall].
type MockOp string

// The operations on mocked objects.
const (
	MockCreate = MockOp(mock.Create)
	MockUpdate = MockOp(mock.Update)
	MockDelete = MockOp(mock.Delete)
	MockRead   = MockOp(mock.Read) // of a data source or an ephemeral resource
)

func mocked(list []Mock) []providers.Mock {
	var all []providers.Mock
	for _, m := range list {
		all = append(all, providers.Mock{Provider: m.Provider, Stubs: mock.Stubs{
			Resources:   stubs(m.Resources),
			DataSources: stubs(m.DataSources),
			Ephemerals:  stubs(m.Ephemerals),
		}})
	}
	return all
}

func stubs(byType map[string]Stub) map[string]mock.Stub {
	all := map[string]mock.Stub{}
	for name, s := range byType {
		stub := mock.Stub{Values: maps.Clone(s.Values)}
		if s.Func != nil {
			stub.Func = func(op mock.Op, args map[string]any) (map[string]any, error) {
				return s.Func(MockCall{Op: MockOp(op), Args: args})
			}
		}
		all[name] = stub
	}
	return all
}
