package mock

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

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

// supply returns the values for an object, as an object, and the names of those that came from Func.
func (s Stub) supply(op Op, v cty.Value) (supplied cty.Value, derived []string, err error) {
	values := map[string]any{}
	maps.Copy(values, s.Values)
	if s.Func != nil {
		args, err := toGo(v)
		if err != nil {
			return cty.NilVal, nil, err
		}
		more, err := s.call(op, args)
		if err != nil {
			return cty.NilVal, nil, err
		}
		maps.Copy(values, more)
		derived = slices.Sorted(maps.Keys(more))
	}
	converted, err := fromGo(values)
	return cty.ObjectVal(converted), derived, err
}

// call runs Func on a goroutine of its own, so that Terraform gets an answer however that ends.
func (s Stub) call(op Op, args map[string]any) (values map[string]any, err error) {
	err = errors.New("the stub's function did not return, as after t.Fatal")
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the stub's function panicked: %v", cause)
			}
		}()
		values, err = s.Func(op, args)
	}()
	<-done
	return values, err
}
