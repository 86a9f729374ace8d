// Package literals finds the secrets that are written in a module's files, so that a report can show the files without them.
package literals

import (
	"bytes"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
)

// Secrets holds the places of secret literals by file, in order.
type Secrets map[*source.File][]hcl.Range

// Find returns the strings and numbers that are sensitive, or go into something that is. Where it cannot tell, as for
// the arguments of a type that schemas lacks or of a module that is not installed, it takes them for secret.
func Find(tree *source.Tree, schemas schema.Listing) Secrets {
	f := &finder{schemas: schemas, followed: map[visit]bool{}, found: map[string][]hcl.Range{}, indexes: map[*source.Module]index{}}
	f.module(&site{Tree: tree})
	secrets := Secrets{}
	for m := range tree.Modules() {
		for _, file := range m.Files {
			if len(file.Blocks) > 0 {
				ranges := f.found[file.Blocks[0].DefRange.Filename]
				slices.SortFunc(ranges, func(a, b hcl.Range) int { return a.Start.Byte - b.Start.Byte })
				secrets[file] = slices.Compact(ranges)
			}
		}
	}
	return secrets
}

// Mask returns the text of file from one offset to another without its secrets. Every line keeps its number.
func (s Secrets) Mask(file *source.File, from, to int) string {
	var text bytes.Buffer
	for _, at := range s[file] {
		if at.End.Byte <= from || at.Start.Byte >= to {
			continue
		}
		start, end := max(from, at.Start.Byte), min(to, at.End.Byte)
		text.Write(file.Bytes[from:start])
		text.WriteString(redact.Mark)
		text.Write(bytes.Repeat([]byte("\n"), bytes.Count(file.Bytes[start:end], []byte("\n"))))
		from = end
	}
	text.Write(file.Bytes[from:to])
	return text.String()
}

// A site is a module as one route of calls reaches it.
type site struct {
	*source.Tree
	parent   *site
	name     string // of its call
	children map[string]*site
}

func (s *site) child(name string) *site {
	if s.children[name] == nil && s.Calls[name] != nil {
		if s.children == nil {
			s.children = map[string]*site{}
		}
		s.children[name] = &site{Tree: s.Calls[name], parent: s, name: name}
	}
	return s.children[name]
}

// An index holds the blocks of a module as they are written, those of override files too, by type and first label.
// A local value is listed as a block with the one attribute "value".
type index map[[2]string][]*source.Block

type visit struct {
	site *site
	attr *hcl.Attribute
}

type finder struct {
	schemas  schema.Listing
	indexes  map[*source.Module]index
	followed map[visit]bool
	found    map[string][]hcl.Range // by file name
}

func (f *finder) blocks(m *source.Module, typ, name string) []*source.Block {
	if f.indexes[m] == nil {
		all := index{}
		for _, file := range m.Files {
			for _, b := range file.Blocks {
				if b.Type == "locals" {
					for name, attr := range b.Attrs {
						all[[2]string{"local", name}] = append(all[[2]string{"local", name}], &source.Block{Attrs: hcl.Attributes{"value": attr}})
					}
				} else if len(b.Labels) > 0 {
					all[[2]string{b.Type, b.Labels[0]}] = append(all[[2]string{b.Type, b.Labels[0]}], b)
				}
			}
		}
		f.indexes[m] = all
	}
	return f.indexes[m][[2]string{typ, name}]
}

func (f *finder) module(s *site) {
	for _, file := range s.Files {
		for _, b := range file.Blocks {
			f.block(s, b)
			for attr := range b.AllAttrs() {
				f.sensitiveCalls(s, file, attr)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Calls)) {
		if child := s.child(name); child != nil {
			f.module(child)
		}
	}
}

// block finds what one of the language's own blocks makes secret.
func (f *finder) block(s *site, b *source.Block) {
	declared := b.Literal("sensitive") == "true" || b.Literal("ephemeral") == "true"
	switch b.Type {
	case "variable":
		if declared {
			f.variable(s, b.Labels[0])
		}
	case "output":
		if declared {
			f.attribute(s, f.blocks(s.Module, "output", b.Labels[0]), "value")
		}
	case "module":
		if s.Calls[b.Labels[0]] == nil {
			f.body(s, b, nil, "source", "version", "count", "for_each")
		}
	case "resource", "data", "ephemeral", "action":
		f.body(s, b, f.schemas[b.Type+"."+b.Labels[0]], "count", "for_each")
	case "provider":
		f.body(s, b, nil, "alias", "version", "region")
	case "backend", "cloud", "encryption":
		f.body(s, b, nil)
	case "terraform", "check":
		for _, nested := range b.Blocks {
			f.block(s, nested)
		}
	}
}

// body finds the secrets among the arguments of a block whose schema may be nil.
func (f *finder) body(s *site, b *source.Block, of *tfjson.SchemaBlock, public ...string) {
	for name, attr := range b.Attrs {
		if !slices.Contains(public, name) && isSensitive(of, name) {
			f.follow(s, attr)
			if loop := b.Attrs["for_each"]; loop != nil && reads(attr, "each") {
				f.follow(s, loop)
			}
		}
	}
	for _, nested := range b.Blocks {
		typ, bodies := nested.Type, []*source.Block{nested}
		if typ == "dynamic" && len(nested.Labels) == 1 {
			if typ, bodies = nested.Labels[0], nested.OfType("content"); isSensitive(of, typ) {
				f.attribute(s, []*source.Block{nested}, "for_each")
			}
		}
		var inner *tfjson.SchemaBlock
		if of != nil && of.NestedBlocks[typ] != nil {
			inner = of.NestedBlocks[typ].Block
		}
		for _, body := range bodies {
			if typ != "lifecycle" {
				f.body(s, body, inner)
			}
		}
		if loop := b.Attrs["for_each"]; loop != nil && typ != "lifecycle" && isSensitive(of, typ) {
			f.follow(s, loop)
		}
	}
}

func reads(attr *hcl.Attribute, root string) bool {
	return slices.ContainsFunc(attr.Expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() == root })
}

// isSensitive reports whether an attribute or a nested block may hold a secret.
func isSensitive(of *tfjson.SchemaBlock, name string) bool {
	if of == nil {
		return true
	}
	var inner *tfjson.SchemaBlock
	switch attr, nested := of.Attributes[name], of.NestedBlocks[name]; {
	case nested != nil:
		inner = nested.Block
	case attr == nil, attr.Sensitive, attr.WriteOnly:
		return true
	case attr.AttributeNestedType == nil:
		return false
	default:
		inner = &tfjson.SchemaBlock{Attributes: attr.AttributeNestedType.Attributes}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(inner.Attributes)), maps.Keys(inner.NestedBlocks))
	return slices.ContainsFunc(names, func(name string) bool { return isSensitive(inner, name) })
}

func (f *finder) sensitiveCalls(s *site, file *source.File, attr *hcl.Attribute) {
	native, ok := attr.Expr.(hclsyntax.Expression)
	if !ok {
		if bytes.Contains(attr.Expr.Range().SliceBytes(file.Bytes), []byte("sensitive(")) {
			f.follow(s, attr)
		}
		return
	}
	_ = hclsyntax.VisitAll(native, func(n hclsyntax.Node) hcl.Diagnostics {
		if call, ok := n.(*hclsyntax.FunctionCallExpr); ok && (call.Name == "sensitive" || call.Name == "core::sensitive") {
			f.expression(s, call)
			if slices.ContainsFunc(call.Variables(), func(t hcl.Traversal) bool { return !slices.Contains([]string{"var", "local", "module"}, t.RootName()) }) {
				f.follow(s, attr) // it may read the symbol of a loop around it
			}
		}
		return nil
	})
}

func (f *finder) variable(s *site, name string) {
	f.attribute(s, f.blocks(s.Module, "variable", name), "default")
	if s.parent != nil {
		f.attribute(s.parent, f.blocks(s.parent.Module, "module", s.name), name)
	}
}

func (f *finder) attribute(s *site, blocks []*source.Block, name string) {
	for _, b := range blocks {
		if attr := b.Attrs[name]; attr != nil {
			f.follow(s, attr)
			if loop := b.Attrs["for_each"]; loop != nil && reads(attr, "each") {
				f.follow(s, loop)
			}
		}
	}
}

// follow takes the value of an attribute for secret.
func (f *finder) follow(s *site, attr *hcl.Attribute) {
	if f.followed[visit{s, attr}] {
		return
	}
	f.followed[visit{s, attr}] = true
	if native, ok := attr.Expr.(hclsyntax.Expression); ok {
		f.expression(s, native)
		return
	}
	f.add(attr.Expr.Range())
	for _, reference := range attr.Expr.Variables() {
		f.reference(s, reference)
	}
}

func (f *finder) add(at hcl.Range) { f.found[at.Filename] = append(f.found[at.Filename], at) }

// expression finds the literals that the value of expr may be made of.
func (f *finder) expression(s *site, expr hclsyntax.Expression) {
	_ = hclsyntax.Walk(expr, &walker{finder: f, site: s, choosers: map[hclsyntax.Expression]bool{}})
}

// A walker passes over conditions and keys, which only choose among values.
type walker struct {
	*finder
	site     *site
	choosers map[hclsyntax.Expression]bool
	depth    int // within a chooser
}

func (w *walker) Enter(n hclsyntax.Node) hcl.Diagnostics {
	e, isExpr := n.(hclsyntax.Expression)
	if _, isKey := n.(*hclsyntax.ObjectConsKeyExpr); w.depth > 0 || isKey || isExpr && w.choosers[e] {
		w.depth++
		return nil
	}
	switch n := n.(type) {
	case *hclsyntax.ConditionalExpr:
		w.choosers[n.Condition] = true
	case *hclsyntax.IndexExpr:
		w.choosers[n.Key] = true
	case *hclsyntax.ScopeTraversalExpr:
		w.reference(w.site, n.Traversal)
	case *hclsyntax.LiteralValueExpr:
		if !n.Val.IsNull() && n.Val.Type() != cty.Bool && !n.Range().Empty() {
			w.add(n.Range())
		}
	}
	return nil
}

func (w *walker) Exit(hclsyntax.Node) hcl.Diagnostics {
	w.depth = max(0, w.depth-1)
	return nil
}

func (f *finder) reference(s *site, reference hcl.Traversal) {
	var names []string
	for _, step := range reference[1:] {
		if attr, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attr.Name)
		}
	}
	switch root := reference.RootName(); {
	case len(names) == 0:
	case root == "var":
		f.variable(s, names[0])
	case root == "local":
		f.attribute(s, f.blocks(s.Module, "local", names[0]), "value")
	case root == "module" && s.child(names[0]) != nil:
		for _, output := range s.Calls[names[0]].OfType("output") {
			if len(names) == 1 || names[1] == output.Labels[0] {
				f.attribute(s.child(names[0]), []*source.Block{output}, "value")
			}
		}
	}
}
