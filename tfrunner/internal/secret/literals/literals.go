// Package literals finds the secrets that are written in a module's files, so that a report can show the files without them.
package literals

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
)

// Secrets holds the places of secret literals by file, in order.
type Secrets map[*source.File][]hcl.Range

// Find returns the strings and numbers that are sensitive, or go into something that is. Where it cannot tell, as for
// the arguments of a type that schemas lacks or of a module that is not installed, it takes them for secret.
func Find(tree *source.Tree, schemas schema.Listing) Secrets {
	f := &finder{schemas: schemas, found: map[string][]hcl.Range{}}
	for scope := range eval.Root(tree).Scopes() {
		f.module(scope)
	}
	secrets := Secrets{}
	for m := range tree.Modules() {
		for _, file := range m.Files {
			if len(file.Blocks) > 0 {
				secrets[file] = f.in(file)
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

type finder struct {
	schemas  schema.Listing
	found    map[string][]hcl.Range // by file name
	cutShort bool                   // a trace was, so any value may be secret
}

// in returns the secrets in a file, in order. In JSON each takes in the whole value of its attribute, since escapes shift places in a string.
func (f *finder) in(file *source.File) (secrets []hcl.Range) {
	byStart := func(a, b hcl.Range) int { return a.Start.Byte - b.Start.Byte }
	found := slices.Compact(slices.SortedFunc(slices.Values(f.found[file.Blocks[0].DefRange.Filename]), byStart))
	if !f.cutShort && !strings.HasSuffix(file.Name, ".json") {
		return found
	}
	for attr := range (&source.Block{Blocks: file.Blocks}).AllAttrs() {
		value := attr.Expr.Range()
		if next, _ := slices.BinarySearchFunc(found, value, byStart); f.cutShort || next < len(found) && value.ContainsOffset(found[next].Start.Byte) {
			secrets = append(secrets, value)
		}
	}
	return slices.SortedFunc(slices.Values(secrets), byStart)
}

func (f *finder) module(scope *eval.Scope) {
	inEffect := map[*hcl.Attribute]bool{}
	for _, b := range scope.Blocks {
		f.block(flow.Site{Scope: scope, Block: b})
		for attr := range b.AllAttrs() {
			inEffect[attr] = true
		}
	}
	for _, file := range scope.Files {
		for attr := range (&source.Block{Blocks: file.Blocks}).AllAttrs() {
			if !inEffect[attr] { // an override has replaced it, so no trace tells where it was meant to go
				f.trace(flow.Site{Scope: scope}, attr.Expr)
			}
		}
	}
}

// block finds the secrets that the top-level block at a site takes, or makes by calling sensitive.
func (f *finder) block(top flow.Site) {
	secret := map[hcl.Range]*hcl.Attribute{}
	for _, attr := range f.secretAttrs(top.Scope, top.Block) {
		secret[source.Native(attr.Expr).Range()] = attr
	}
	for at, expr := range top.Expressions() {
		if call, _ := expr.(*hclsyntax.FunctionCallExpr); secret[expr.Range()] != nil || call != nil && call.Name == "sensitive" {
			delete(secret, expr.Range())
			f.trace(at, expr)
		}
	}
	for _, attr := range secret { // those that the walk passes over
		f.trace(top, attr.Expr)
	}
	if top.Block.Type == "variable" && top.Block.IsSecret() {
		f.trace(top, &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: "var"}, hcl.TraverseAttr{Name: top.Block.Labels[0]}}})
		if typ := top.Block.Attrs["type"]; typ != nil {
			f.trace(top, typ.Expr) // for the defaults in optional()
		}
	}
}

// secretAttrs returns the attributes in one of the language's own blocks whose values may be secret.
func (f *finder) secretAttrs(scope *eval.Scope, b *source.Block) (attrs []*hcl.Attribute) {
	switch b.Type {
	case "output":
		if value := b.Attrs["value"]; value != nil && b.IsSecret() {
			return []*hcl.Attribute{value}
		}
	case "module":
		if scope.Calls[b.Labels[0]] == nil {
			return secretArguments(b, nil, "source", "version", "count", "for_each", "depends_on", "providers")
		}
	case "resource", "data", "ephemeral", "action":
		return secretArguments(b, f.schemas[b.Type+"."+b.Labels[0]], "count", "for_each", "depends_on", "provider")
	case "provider":
		return secretArguments(b, nil, "alias", "version", "region")
	case "backend", "cloud", "encryption":
		return secretArguments(b, nil)
	case "terraform", "check":
		for _, nested := range b.Blocks {
			attrs = append(attrs, f.secretAttrs(scope, nested)...)
		}
	}
	return attrs
}

// secretArguments returns those of a block, at any depth, that its schema marks or does not know. The schema may be nil.
func secretArguments(b *source.Block, of *tfjson.SchemaBlock, public ...string) (attrs []*hcl.Attribute) {
	if of == nil {
		of = &tfjson.SchemaBlock{}
	}
	marked := schema.Sensitive(of)
	for name, attr := range b.Attrs {
		if unknown := of.Attributes[name] == nil && of.NestedBlocks[name] == nil; slices.Contains(marked, name) || unknown && !slices.Contains(public, name) {
			attrs = append(attrs, attr)
		}
	}
	for _, nested := range b.Blocks {
		typ, bodies := nested.Type, []*source.Block{nested}
		if typ == "dynamic" && len(nested.Labels) == 1 {
			typ, bodies = nested.Labels[0], nested.OfType("content")
		}
		var inner *tfjson.SchemaBlock
		if of.NestedBlocks[typ] != nil {
			inner = of.NestedBlocks[typ].Block
		}
		for _, body := range bodies {
			if typ != "lifecycle" {
				attrs = append(attrs, secretArguments(body, inner)...)
			}
		}
	}
	return attrs
}

// trace takes the literals that expr may be made of for secret, and the defaults of the root variables among its sources.
func (f *finder) trace(at flow.Site, expr hcl.Expression) {
	for _, r := range f.note(flow.Origins(at, expr, nil)) {
		if r.Variable == "" {
			continue
		}
		if v := r.Scope.Resolve(source.Ref{Kind: "variable", Name: r.Variable}); v != nil && v.Attrs["default"] != nil {
			f.note(flow.Origins(r.Site, v.Attrs["default"].Expr, r.Part))
		}
	}
}

func (f *finder) note(reads []flow.Read, finished bool) []flow.Read {
	f.cutShort = f.cutShort || !finished
	for _, r := range reads {
		if !r.Range.Empty() && !r.Constant.IsNull() && r.Constant.Type() != cty.Bool {
			f.found[r.Range.Filename] = append(f.found[r.Range.Filename], r.Range)
		}
	}
	return reads
}
