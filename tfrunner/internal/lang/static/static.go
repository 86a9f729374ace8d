// Package static works out the values that a module has before Terraform runs: those made
// of literals, variables, locals, paths and files. Every other value is unknown.
// What is sensitive or ephemeral carries a mark, as it does in Terraform.
package static

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A Scope is one call of a module, or the root module. It is not safe for concurrent use.
type Scope struct {
	*source.Tree
	Parent *Scope        // nil for the root
	Call   *source.Block // the module block in Parent

	callSymbols Symbols // for the arguments of Call; nil unless this is one instance

	root      string                     // the directory that Terraform runs in
	vars      map[string]json.RawMessage // of the root
	functions map[string]function.Function

	blocks   map[string]*source.Block // by type and labels, joined by dots
	locals   hcl.Attributes
	values   map[string]cty.Value // of variables and locals, by reference
	children map[string]*Scope
}

// Root returns the scope of a root module. Each of variables is a JSON object of their values, or nil.
// If all are nil, the variables are unknown.
func Root(tree *source.Tree, variables ...[]byte) *Scope {
	s := &Scope{Tree: tree, root: tree.Dir, functions: functions(tree.Dir)}
	for _, text := range variables {
		_ = json.Unmarshal(text, &s.vars) // nil sets none
	}
	return s
}

func (s *Scope) index() {
	if s.blocks != nil {
		return
	}
	s.blocks, s.locals = map[string]*source.Block{}, hcl.Attributes{}
	s.values, s.children = map[string]cty.Value{}, map[string]*Scope{}
	for _, b := range s.Blocks {
		if s.blocks[strings.Join(append([]string{b.Type}, b.Labels...), ".")] = b; b.Type == "locals" {
			maps.Copy(s.locals, b.Attrs)
		}
	}
}

// Block returns the top-level block with the given type and labels, or nil.
func (s *Scope) Block(typeAndLabels ...string) *source.Block {
	s.index()
	return s.blocks[strings.Join(typeAndLabels, ".")]
}

// BlockAt returns the top-level block, as written, that a line of one of the module's files belongs to, or nil.
func (s *Scope) BlockAt(file string, line int) (found *source.Block) {
	for _, f := range s.Files {
		for _, b := range f.Blocks {
			if start := b.DefRange.Start.Line; f.Name == file && start <= line && (found == nil || start > found.DefRange.Start.Line) {
				found = b
			}
		}
	}
	return found
}

// Local returns the definition of a local value, or nil.
func (s *Scope) Local(name string) *hcl.Attribute {
	s.index()
	return s.locals[name]
}

// Child returns the scope of a module call, or nil if there is none or its module is not installed.
func (s *Scope) Child(name string) *Scope {
	s.index()
	if tree := s.Calls[name]; tree != nil && s.children[name] == nil {
		call := cmp.Or(s.Block("module", name), &source.Block{}) // a test file's helper module has none
		s.children[name] = &Scope{Tree: tree, Parent: s, Call: call, root: s.root, functions: s.functions}
	}
	return s.children[name]
}

// Scopes yields s and every scope below it, parents first.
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

// Value returns the value of an expression, which is unknown if it cannot be worked out or is an error.
func (s *Scope) Value(expr hcl.Expression) cty.Value { return s.ValueWith(expr, nil) }

// ValueWith is [Scope.Value] within loops.
func (s *Scope) ValueWith(expr hcl.Expression, symbols Symbols) cty.Value {
	if s.triesMissingFunction(expr) {
		return cty.DynamicVal
	}
	named := map[string]map[string]cty.Value{"var": {}, "local": {}}
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: s.functions}
	for _, reference := range expr.Variables() {
		switch kind, names := reference.RootName(), Names(reference); {
		case kind == "path":
			ctx.Variables[kind] = s.paths()
		case named[kind] != nil && len(names) > 1:
			named[kind][names[1]] = s.Named(kind, names[1])
		default:
			ctx.Variables[kind] = cty.DynamicVal
		}
	}
	for kind, values := range named {
		ctx.Variables[kind] = cty.ObjectVal(values)
	}
	maps.Copy(ctx.Variables, symbols)
	value, diags := expr.Value(ctx)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return value
}

// triesMissingFunction reports whether try or can in expr may take a function that only Terraform has for a failure.
func (s *Scope) triesMissingFunction(expr hcl.Expression) (found bool) {
	for _, native := range Native(expr) {
		var catching hcl.Range // the outermost such call around the node
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
				_, have := s.functions[call.Name]
				if caught := catching.ContainsOffset(call.Range().Start.Byte); caught {
					found = found || !have
				} else if call.Name == "try" || call.Name == "can" {
					catching = call.Range()
				}
			}
			return nil
		})
	}
	return found
}

func (s *Scope) paths() cty.Value {
	module, _ := filepath.Rel(s.root, s.Dir)
	return cty.ObjectVal(map[string]cty.Value{
		"module": cty.StringVal(filepath.ToSlash(module)), "root": cty.StringVal("."), "cwd": cty.StringVal(filepath.ToSlash(s.root)),
	})
}

// Named returns the value of a variable or a local. The kind is "var" or "local".
func (s *Scope) Named(kind, name string) cty.Value {
	s.index()
	key := kind + "." + name
	if _, started := s.values[key]; !started {
		s.values[key] = cty.DynamicVal // ends a cycle
		if kind == "var" {
			if s.values[key] = s.variable(name); IsSecret(s.Block("variable", name)) {
				s.values[key] = Secret(s.values[key])
			}
		} else if local := s.locals[name]; local != nil {
			s.values[key] = s.Value(local.Expr)
		}
	}
	return s.values[key]
}

func (s *Scope) variable(name string) cty.Value {
	var given ctyjson.SimpleJSONValue
	switch {
	case s.vars[name] != nil && given.UnmarshalJSON(s.vars[name]) == nil:
		return given.Value
	case s.Parent == nil && s.vars == nil:
		return cty.DynamicVal
	case s.Parent != nil && s.Call.Attrs[name] != nil:
		return s.Parent.ValueWith(s.Call.Attrs[name].Expr, s.callSymbols)
	}
	if declared := s.Block("variable", name); declared != nil && declared.Attrs["default"] != nil {
		if value, diags := declared.Attrs["default"].Expr.Value(nil); !diags.HasErrors() {
			return value
		}
	}
	return cty.DynamicVal
}

// Secret returns a value marked as sensitive.
func Secret(value cty.Value) cty.Value { return value.Mark("secret") }

// IsSecret reports whether a variable or output block says that it is sensitive or ephemeral.
func IsSecret(b *source.Block) bool {
	return b != nil && (b.Literal("sensitive") == "true" || b.Literal("ephemeral") == "true")
}

// Secrets returns the known strings and numbers in the marked parts of a value.
func Secrets(value cty.Value) (all []string) {
	value, marked := value.UnmarkDeepWithPaths()
	for _, part := range marked {
		secret, err := part.Path.Apply(value)
		if err != nil {
			continue
		}
		all = append(all, Strings(secret)...)
		for _, v := range cty.DeepValues(secret) {
			if v.Type() == cty.Number && v.IsKnown() && !v.IsNull() {
				all = append(all, v.AsBigFloat().Text('g', 40))
			}
		}
	}
	return all
}

// Names returns the names in a reference, without its index keys: "a.b[0].c" gives a, b and c.
func Names(reference hcl.Traversal) []string {
	var names []string
	for _, step := range reference {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		}
	}
	return names
}

// Strings returns the known strings in a value, at any depth.
func Strings(value cty.Value) (all []string) {
	value, _ = value.UnmarkDeep()
	for _, v := range cty.DeepValues(value) {
		if v.Type() == cty.String && v.IsKnown() && !v.IsNull() {
			all = append(all, v.AsString())
		}
	}
	return all
}

// Native returns expr itself, or for JSON the template in each of its strings.
func Native(expr hcl.Expression) []hclsyntax.Expression {
	if e, ok := expr.(hclsyntax.Expression); ok {
		return []hclsyntax.Expression{e}
	}
	var templates []hclsyntax.Expression
	value, _ := expr.Value(nil)
	for _, text := range Strings(value) {
		if e, diags := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos); !diags.HasErrors() {
			templates = append(templates, e)
		}
	}
	return templates
}
