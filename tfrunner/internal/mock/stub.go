package mock

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// A Kind is the keyword of a block that has a type.
type Kind string

// The kinds.
const (
	Resource   Kind = "resource"
	DataSource Kind = "data"
	Ephemeral  Kind = "ephemeral"
)

func (k Kind) noun() string {
	return map[Kind]string{Resource: "resource", DataSource: "data source", Ephemeral: "ephemeral resource"}[k]
}

// A Type is a type of resource, data source or ephemeral resource.
type Type struct {
	Kind Kind
	Name string
}

// String names the type in a message.
func (t Type) String() string { return t.Kind.noun() + " " + t.Name }

// Compare orders types by name.
func (t Type) Compare(u Type) int {
	return cmp.Or(cmp.Compare(t.Name, u.Name), cmp.Compare(t.Kind, u.Kind))
}

// Stubs hold what the caller supplies.
type Stubs map[Type]Stub

// A Stub supplies computed values for one type. Those of Func win over Values.
type Stub struct {
	Values      map[string]any
	KnownInPlan bool // of Values
	Func        func(Call) (map[string]any, error)
}

// Over returns s laid over another stub for the same type.
func (s Stub) Over(base Stub) Stub {
	s.Values, s.KnownInPlan = merged(base.Values, s.Values), s.KnownInPlan || base.KnownInPlan
	if s.Func == nil {
		s.Func = base.Func
	}
	return s
}

// A Call is what a stub's function is told.
type Call struct {
	Op             Op
	Args, Provider map[string]any
	Alias          string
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

// fixed returns the stub's Values as an object.
func (s Stub) fixed() (cty.Value, error) { return FromGo(s.Values) }

// supply returns the values for an object, as an object, and the names of those that came from Func.
func (s Stub) supply(op Op, v cty.Value, config *Configuration) (supplied cty.Value, derived []string, err error) {
	var more map[string]any
	if s.Func != nil {
		args, errArgs := ToGo(v)
		block, errBlock := ToGo(config.block)
		if err = errors.Join(errArgs, errBlock); err == nil {
			more, err = s.call(Call{Op: op, Args: args, Provider: block, Alias: config.alias})
		}
		if err != nil {
			return cty.NilVal, nil, err
		}
	}
	supplied, err = FromGo(merged(s.Values, more))
	return supplied, slices.Sorted(maps.Keys(more)), err
}

// call runs Func on a goroutine of its own, so that Terraform gets an answer however that ends.
func (s Stub) call(c Call) (values map[string]any, err error) {
	err = errors.New("the stub's function did not return, as after t.Fatal")
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the stub's function panicked: %v", cause)
			}
		}()
		values, err = s.Func(c)
	}()
	<-done
	return values, err
}
