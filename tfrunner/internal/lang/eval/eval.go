// Package eval works out the values that a module has before Terraform runs: those made of literals, variables,
// locals, paths and files. Every other value is unknown, and so is one that fails or that only Terraform could compute.
package eval

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// An Evaluator evaluates one tree of modules, for any number of inputs. It is not safe for concurrent use.
type Evaluator struct {
	// Functions may be changed before the first evaluation.
	Functions map[string]function.Function
	// Objects gives the value of a resource, data or module block. By default each instance is unknown.
	Objects func(*Scope, *source.Block) cty.Value
	// Work counts the evaluations. Unlike a clock, it is the same in every run.
	Work int
	// Longest, if set, makes a loop unknown if it can see a collection with more elements.
	// Each call of a function walks its arguments, so the time of such a loop may grow as the square.
	Longest int

	tree      *source.Tree
	prepared  map[hcl.Expression]*prepared
	variables map[*source.Block]*source.Variable
}

// A Given returns the value that a root variable is set to, if it is set. If it is nil, all of them are unknown.
type Given func(variable string) (cty.Value, bool)

// New returns an evaluator of tree.
func New(tree *source.Tree) *Evaluator {
	return &Evaluator{
		Functions: functions(tree.Dir), Objects: unknownObjects,
		tree: tree, prepared: map[hcl.Expression]*prepared{}, variables: map[*source.Block]*source.Variable{},
	}
}

// Root returns the scope of the root module for one input.
func (e *Evaluator) Root(given Given) *Scope {
	return &Scope{Frame: &Frame{Tree: e.tree, evaluator: e, given: given}}
}

// Alone returns a scope that stands for every call of one of the tree's modules: its variables are unknown.
func (e *Evaluator) Alone(m *source.Module) *Scope {
	return &Scope{Frame: &Frame{Tree: &source.Tree{Module: m}, evaluator: e}}
}

// Root returns the scope of a root module, whose variables are in [Files].
func Root(tree *source.Tree, variables ...[]byte) *Scope { return New(tree).Root(Files(variables...)) }

// Files returns the values in JSON variable files. If all are nil, the variables are unknown.
func Files(files ...[]byte) Given {
	var all map[string]json.RawMessage
	for _, text := range files {
		_ = json.Unmarshal(text, &all) // nil sets none
	}
	if all == nil {
		return nil
	}
	return func(variable string) (cty.Value, bool) { return fromJSON(all[variable]), all[variable] != nil }
}

// fromJSON returns the value of a text, or an unknown one.
func fromJSON(text []byte) cty.Value {
	var value ctyjson.SimpleJSONValue
	if value.UnmarshalJSON(text) != nil {
		return cty.DynamicVal
	}
	return value.Value
}

// Variable returns what a variable block declares.
func (e *Evaluator) Variable(block *source.Block) *source.Variable {
	if e.variables[block] == nil {
		e.variables[block] = source.Declare(block)
	}
	return e.variables[block]
}

// A prepared expression is ready to be evaluated many times.
type prepared struct {
	hclsyntax.Expression
	references []reference
	loops      bool
	constant   *cty.Value // of a local that refers only to paths, once it is computed
}

type reference struct {
	source.Ref
	names []string // as they are written, up to Rest
}

func (e *Evaluator) prepare(expr hcl.Expression) *prepared {
	if e.prepared[expr] != nil {
		return e.prepared[expr]
	}
	p := &prepared{Expression: source.Native(expr)}
	for _, traversal := range p.Variables() {
		r := reference{source.RefOf(traversal), []string{traversal.RootName()}}
		if r.Kind != "" {
			for _, step := range traversal[1 : len(traversal)-len(r.Rest)] {
				r.names = append(r.names, step.(hcl.TraverseAttr).Name)
			}
		}
		p.references = append(p.references, r)
	}
	for call := range source.Calls(p.Expression) {
		if _, known := e.Functions[call.Name]; !known {
			e.Functions[call.Name] = unknowable
		}
	}
	_ = hclsyntax.VisitAll(p.Expression, func(node hclsyntax.Node) hcl.Diagnostics { // the visitor returns none
		_, isLoop := node.(*hclsyntax.ForExpr)
		p.loops = p.loops || isLoop
		return nil
	})
	e.prepared[expr] = p
	return p
}

// Value returns the value of an expression.
func (s *Scope) Value(expr hcl.Expression) cty.Value {
	value, _ := s.Try(expr)
	return value
}

// Try is [Scope.Value] with the errors that make a value unknown.
func (s *Scope) Try(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	p := s.evaluator.prepare(expr)
	var names namespace
	for _, r := range p.references {
		value, bound := s.symbols[r.names[0]]
		if bound {
			names.set(value, r.names[0])
		} else {
			value = s.Named(r.Ref)
			names.set(value, r.names...)
		}
		if p.loops && s.evaluator.isTooLong(value) {
			return cty.DynamicVal, nil
		}
	}
	s.evaluator.Work++
	value, diags := p.Value(&hcl.EvalContext{Variables: names.values(), Functions: s.evaluator.Functions})
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return value, nil
}

func (e *Evaluator) isTooLong(value cty.Value) bool {
	return e.Longest > 0 && value.IsKnown() && !value.IsNull() && value.CanIterateElements() && value.LengthInt() > e.Longest
}

// Named returns the value that a reference leads to, without what it selects.
func (m *Frame) Named(ref source.Ref) cty.Value {
	return m.once([2]string{ref.Kind, ref.Name}, func() cty.Value { return m.compute(ref) })
}

func (m *Frame) once(key [2]string, compute func() cty.Value) cty.Value {
	if _, started := m.values[key]; !started {
		if m.values == nil {
			m.values = map[[2]string]cty.Value{}
		}
		m.values[key] = cty.DynamicVal // which ends a cycle
		m.values[key] = compute()
	}
	return m.values[key]
}

func (m *Frame) compute(ref source.Ref) cty.Value {
	top, root := &Scope{Frame: m}, m.evaluator.tree.Dir
	switch block := m.Resolve(ref); {
	case ref.Kind == "path":
		module, _ := filepath.Rel(root, m.Dir)
		return cty.ObjectVal(map[string]cty.Value{
			"module": cty.StringVal(filepath.ToSlash(module)), "root": cty.StringVal("."), "cwd": cty.StringVal(filepath.ToSlash(root)),
		})
	case ref.Kind == "local" && m.Locals[ref.Name] != nil:
		return top.local(m.Locals[ref.Name].Expr)
	case block == nil || ref.Kind == "output" || ref.Kind == "variable" && m.given == nil:
		return cty.DynamicVal
	case ref.Kind != "variable":
		return m.evaluator.Objects(top, block)
	default:
		if value, set := m.given(ref.Name); set {
			return m.evaluator.Variable(block).Convert(value)
		}
		return m.evaluator.Variable(block).Default
	}
}

// local is [Scope.Value] for a local. One that no input bears on, such as a decoded file, is computed once for all inputs.
func (s *Scope) local(expr hcl.Expression) cty.Value {
	p := s.evaluator.prepare(expr)
	if slices.ContainsFunc(p.references, func(r reference) bool { return r.Kind != "path" }) {
		return s.Value(expr)
	} else if p.constant == nil {
		p.constant = new(s.Value(expr))
	}
	return *p.constant
}

// A namespace builds the objects that references lead through.
type namespace struct {
	value   *cty.Value
	members map[string]*namespace
}

func (n *namespace) set(value cty.Value, path ...string) {
	for _, name := range path {
		if n.members == nil {
			n.members = map[string]*namespace{}
		}
		if n.members[name] == nil {
			n.members[name] = &namespace{}
		}
		n = n.members[name]
	}
	n.value = &value
}

func (n *namespace) values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(n.members))
	for name, member := range n.members {
		if member.value != nil {
			values[name] = *member.value
		} else {
			values[name] = cty.ObjectVal(member.values())
		}
	}
	return values
}

// Strings returns the known strings in a value, at any depth.
func Strings(value cty.Value) (all []string) {
	for _, v := range cty.DeepValues(value) {
		if v.Type() == cty.String && v.IsKnown() && !v.IsNull() {
			all = append(all, v.AsString())
		}
	}
	return all
}
