package eval

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A Frame is one instance of a module, or stands for all those of one call.
type Frame struct {
	*source.Tree
	Parent *Scope        // where the arguments of Call are evaluated; nil for the root
	Call   *source.Block // the module block

	evaluator *Evaluator
	given     Given
	values    map[[2]string]cty.Value // by the kind and name of a reference, once asked for
	children  map[string]*Scope
}

// A Scope is what an expression can see: a module, and the symbols of the loops around the expression.
type Scope struct {
	*Frame
	Maybe bool // it stands for instances that may not exist

	key     tfaddr.Key // of the instance that it was made for, if that is known
	symbols map[string]cty.Value
}

// With returns s with one more symbol.
func (s *Scope) With(name string, value cty.Value) *Scope {
	inner := &Scope{Frame: s.Frame, Maybe: s.Maybe, symbols: map[string]cty.Value{}}
	maps.Copy(inner.symbols, s.symbols)
	inner.symbols[name] = value
	return inner
}

// symbolOf returns the name by which an instance of a repeated block knows its key.
func symbolOf(b *source.Block) string {
	switch {
	case b.Type == "dynamic" && len(b.Labels) == 1:
		return b.Iterator()
	case b.Attrs["for_each"] != nil:
		return "each"
	}
	return "count"
}

// Any returns a scope that stands for all the instances of a block within s.
func (s *Scope) Any(b *source.Block) *Scope {
	all := s.With(symbolOf(b), cty.DynamicVal)
	all.Maybe = true
	return all
}

// Instance returns the scope of the instance of a top-level block that has a key, which may be none.
func (s *Scope) Instance(b *source.Block, key tfaddr.Key) *Scope {
	name, named := key.Name()
	attr := b.Attrs["for_each"]
	if index, indexed := key.Index(); indexed && attr == nil {
		return s.instance(b, cty.NumberIntVal(int64(index)), cty.DynamicVal)
	} else if !named || attr == nil {
		return s
	}
	over := s.once([2]string{"for_each", b.Ref().String()}, func() cty.Value { return s.Value(attr.Expr) })
	value, _ := hcl.Index(over, cty.StringVal(name), nil)
	if over.Type().IsSetType() {
		value = cty.StringVal(name)
	}
	return s.instance(b, cty.StringVal(name), value)
}

func (s *Scope) instance(b *source.Block, key, value cty.Value) *Scope {
	if b.Attrs["for_each"] == nil {
		in := s.With("count", cty.ObjectVal(map[string]cty.Value{"index": key}))
		index, _ := key.AsBigFloat().Int64()
		in.key = tfaddr.Index(int(index))
		return in
	}
	in := s.With(symbolOf(b), cty.ObjectVal(map[string]cty.Value{"key": key, "value": value}))
	if key.Type() == cty.String && key.IsKnown() && !key.IsNull() {
		in.key = tfaddr.Name(key.AsString())
	}
	return in
}

// Instances returns the scopes of a block's instances within s. [Scope.Any] stands for those that are not known, or past the most.
func (s *Scope) Instances(b *source.Block, most int) (all []*Scope) {
	attr := b.Repetition()
	if attr == nil {
		return []*Scope{s}
	}
	types := map[string]cty.Type{"count": cty.Number, "enabled": cty.Bool, "for_each": cty.DynamicPseudoType}
	switch over, err := convert.Convert(s.Value(attr.Expr), types[attr.Name]); {
	case err != nil || !over.IsKnown() || over.IsNull():
		return []*Scope{s.Any(b)}
	case attr.Name == "enabled" && over.True():
		return []*Scope{s}
	case attr.Name == "enabled":
		return nil
	case attr.Name == "count":
		count, _ := over.AsBigFloat().Int64()
		for i := range min(count, int64(most)+1) {
			all = append(all, s.instance(b, cty.NumberIntVal(i), cty.NilVal))
		}
	case !over.CanIterateElements() || !over.Length().IsKnown():
		return []*Scope{s.Any(b)}
	default:
		for it := over.ElementIterator(); len(all) <= most && it.Next(); {
			key, value := it.Element()
			all = append(all, s.instance(b, key, value))
		}
	}
	if len(all) > most {
		all[most] = s.Any(b)
	}
	return all
}

func unknownObjects(s *Scope, b *source.Block) cty.Value {
	const most = 32
	return s.Collect(b, most, func(tfaddr.Key) cty.Value { return cty.DynamicVal })
}

// Collect returns the value of a resource, data or module block, given that of each instance. It is unknown if [Scope.Instances] are.
func (s *Scope) Collect(b *source.Block, most int, valueOf func(tfaddr.Key) cty.Value) cty.Value {
	byKey := map[tfaddr.Key]cty.Value{}
	for _, in := range s.Instances(b, most) {
		switch {
		case in.Maybe, in != s && in.key.IsZero():
			return cty.DynamicVal
		case in == s:
			return valueOf(tfaddr.Key{})
		}
		byKey[in.key] = valueOf(in.key)
	}
	return Gather(b, byKey)
}

// Gather returns the value of a block that has just these instances.
func Gather(b *source.Block, instances map[tfaddr.Key]cty.Value) cty.Value {
	list, named := slices.Repeat([]cty.Value{cty.DynamicVal}, len(instances)), map[string]cty.Value{}
	for key, value := range instances {
		if name, ok := key.Name(); ok {
			named[name] = value
		} else if i, ok := key.Index(); ok && i < len(list) {
			list[i] = value
		} else {
			return value
		}
	}
	switch {
	case b.Attrs["for_each"] != nil:
		return cty.ObjectVal(named)
	case b.Attrs["count"] != nil:
		return cty.TupleVal(list)
	case b.Repetition() != nil:
		return cty.NullVal(cty.DynamicPseudoType) // it is not enabled
	}
	return cty.DynamicVal
}

// Enter returns the scope of the module that a module block calls from s, or nil if that is not installed.
func (s *Scope) Enter(call *source.Block) *Scope {
	child := &Frame{Tree: s.Calls[call.Labels[0]], Parent: s, Call: call, evaluator: s.evaluator, given: s.given}
	if child.Tree == nil {
		return nil
	}
	if !child.IsRoot() {
		child.given = func(variable string) (cty.Value, bool) {
			if attr := call.Attrs[variable]; attr != nil {
				return s.Value(attr.Expr), true
			}
			return cty.NilVal, false
		}
	}
	return &Scope{Frame: child, Maybe: s.Maybe}
}

// IsRoot reports whether the module is the root, or one that a test file runs as the root.
func (m *Frame) IsRoot() bool { return m.Parent == nil || strings.Contains(m.Call.Labels[0], ".") }

// Child returns the scope that stands for all the instances of a module call, or nil if its module is not installed.
func (m *Frame) Child(name string) *Scope {
	if call := m.Resolve(source.Ref{Kind: "module", Name: name}); call != nil && m.children[name] == nil {
		if m.children == nil {
			m.children = map[string]*Scope{}
		}
		m.children[name] = (&Scope{Frame: m}).Any(call).Enter(call)
	}
	return m.children[name]
}

// Scopes yields s and the [Frame.Child] of every call below it, parents first.
func (s *Scope) Scopes() iter.Seq[*Scope] {
	return func(yield func(*Scope) bool) {
		for todo := []*Scope{s}; len(todo) > 0 && yield(todo[0]); todo = todo[1:] {
			for _, name := range slices.Sorted(maps.Keys(todo[0].Calls)) {
				if child := todo[0].Child(name); child != nil {
					todo = append(todo, child)
				}
			}
		}
	}
}

// Of returns the one of [Scope.Scopes] that has the given tree.
func (s *Scope) Of(tree *source.Tree) *Scope {
	for scope := range s.Scopes() {
		if scope.Tree == tree {
			return scope
		}
	}
	return nil
}

// Variable is [Evaluator.Variable].
func (m *Frame) Variable(block *source.Block) *source.Variable { return m.evaluator.Variable(block) }
