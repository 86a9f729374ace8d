// Package mock answers a provider's calls from its schema alone.
package mock

// Stubs hold what the caller supplies, by type.
type Stubs struct {
	Resources, DataSources, Ephemerals map[string]Stub
}

// A Stub supplies computed values for one type. Those of Func win over Values.
type Stub struct {
	Values map[string]any
	Func   func(op Op, args map[string]any) (map[string]any, error)
}

// An Op is what Terraform asks of an object.
type Op string

// The operations.
const (
	Create Op = "create"
	Update Op = "update"
	Delete Op = "delete"
	Read   Op = "read"
)
