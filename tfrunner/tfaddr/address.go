package tfaddr

import (
	"fmt"
	"strings"
)

// Mode is the kind of block that declares a resource.
type Mode uint8

// The modes of resource, data, ephemeral and action blocks.
const (
	Managed Mode = iota
	Data
	Ephemeral
	Action
)

// String returns "managed", "data", "ephemeral" or "action".
func (m Mode) String() string {
	switch m {
	case Data:
		return "data"
	case Ephemeral:
		return "ephemeral"
	case Action:
		return "action"
	default:
		return "managed"
	}
}

// Address names a resource block or one of its instances. Addresses are
// comparable, so they can key a map.
type Address struct {
	Module Module
	Mode   Mode
	Type   string
	Name   string
	Key    Key
}

// Parse reads an address such as module.net["eu"].data.aws_subnet.app[0].
func Parse(text string) (Address, error) {
	s := scanner{rest: text}
	for more := true; more; {
		_, more = s.call()
	}
	module := Module(strings.TrimSuffix(text[:len(text)-len(s.rest)], "."))
	a := s.resource()
	if err := s.end(); err != nil {
		return Address{}, fmt.Errorf("address %#q: %w", text, err)
	}
	if s.unusual {
		module = ModuleOf(module.Calls()...)
	}
	a.Module = module
	return a, nil
}

// Block returns the address of the block that a is an instance of: a without
// its keys and those of its modules.
func (a Address) Block() Address {
	a.Module, a.Key = a.Module.Block(), Key{}
	return a
}

// IsZero reports whether a is the zero Address, which names nothing.
func (a Address) IsZero() bool { return a == Address{} }

// String returns the address as Terraform writes it.
func (a Address) String() string {
	if a.IsZero() {
		return ""
	}
	prefix := ""
	if a.Module != "" {
		prefix = string(a.Module) + "."
	}
	if a.Mode != Managed {
		prefix += a.Mode.String() + "."
	}
	return prefix + a.Type + "." + a.Name + a.Key.String()
}

// MarshalText returns the same text as String.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// Module is the address of a module as Terraform writes it, such as
// module.net["eu"].module.subnets. The root module is "".
type Module string

// Call is one step from a module to a child.
type Call struct {
	Name string
	Key  Key
}

// ModuleOf returns the module that calls lead to from the root.
func ModuleOf(calls ...Call) Module {
	steps := make([]string, len(calls))
	for i, call := range calls {
		steps[i] = "module." + call.Name + call.Key.String()
	}
	return Module(strings.Join(steps, "."))
}

// Calls returns the steps from the root module to m.
func (m Module) Calls() []Call {
	var calls []Call
	s := scanner{rest: string(m)}
	for call, ok := s.call(); ok; call, ok = s.call() {
		calls = append(calls, call)
	}
	return calls
}

// Block returns m without its instance keys.
func (m Module) Block() Module {
	if !strings.Contains(string(m), "[") {
		return m
	}
	calls := m.Calls()
	for i := range calls {
		calls[i].Key = Key{}
	}
	return ModuleOf(calls...)
}
