package mutant

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// All returns the mutants of the given modules, by file and place. Roots are the trees that the suite's runs plan.
// It leaves out those that it can tell are invalid, or change no plan. Files in JSON have none.
func All(modules []*source.Module, roots []*source.Tree, schemas schema.Listing) (all []*Mutant) {
	u := newUses(roots)
	for _, m := range modules {
		if u.live[m] == nil { // no run plans it
			u.roots[m] = true
			u.read(&source.Tree{Module: m})
		}
		merged, inForce := map[string]*source.Block{}, map[place]bool{}
		for _, b := range m.Blocks {
			merged[b.Ref().String()] = b
			for attr := range b.AllAttrs() {
				inForce[placeOf(attr.Range)] = true
			}
		}
		for _, f := range m.Files {
			var found []*Mutant
			for _, b := range nativeBlocks(f) {
				name := source.Ref{Kind: b.Type, Name: strings.Join(b.Labels, ".")}.String()
				maker{uses: u, schemas: schemas, inForce: inForce, found: &found, Mutant: Mutant{Module: m, File: f, Block: name}}.topLevel(b, merged[name])
			}
			slices.SortStableFunc(found, func(a, b *Mutant) int { return cmp.Compare(a.At.Start.Byte, b.At.Start.Byte) })
			all = append(all, found...)
		}
	}
	return all
}

func nativeBlocks(f *source.File) hclsyntax.Blocks {
	if len(f.Blocks) > 0 {
		if parsed, diags := source.Parse(f.Blocks[0].DefRange.Filename, f.Bytes); !diags.HasErrors() {
			if body, native := parsed.Body.(*hclsyntax.Body); native {
				return body.Blocks
			}
		}
	}
	return nil
}

type place struct {
	file   string
	offset int
}

func placeOf(at hcl.Range) place { return place{at.Filename, at.Start.Byte} }

// A maker makes the mutants of one part of a file. It is passed by value, so that each part adjusts its own.
type maker struct {
	*uses
	schemas schema.Listing
	inForce map[place]bool // the attributes that no override file replaces
	found   *[]*Mutant

	Mutant        // what those of this part have in common
	path   string // of the argument or nested block, with a dot after it
	fixed  bool   // the part is in a resource, and in no dynamic block
}

func (k maker) add(at hcl.Range, with, change string) {
	m := k.Mutant
	m.At, m.With, m.Change = at, with, change
	*k.found = append(*k.found, &m)
}

func (k maker) topLevel(b *hclsyntax.Block, merged *source.Block) {
	droppable := !k.named[k.Module][k.Block] && merged != nil && merged.Layers == nil
	if b.Type == "locals" {
		for _, attr := range k.attributes(b) {
			if k.Block = "local." + attr.Name; k.live[k.Module][k.Block] {
				k.expression(attr.Expr, k.Block)
			}
		}
		return
	} else if !k.live[k.Module][k.Block] || strings.HasPrefix(k.Block, "data.terraform_remote_state.") { // whose arguments a mock replaces
		return
	}
	switch b.Type {
	case "resource", "data":
		k.repetition(b)
		inner := k
		if inner.fixed = b.Type == "resource"; inner.fixed {
			inner.Reach = Planning
		}
		inner.arguments(b, k.schemas[b.Type+"."+b.Labels[0]], "count", "for_each", "provider", "depends_on")
	case "module":
		k.repetition(b)
		k.moduleArguments(b, k.children[merged])
	case "variable":
		k.variable(b, merged)
		droppable = false
	case "output":
		named, seen := k.outputRead(k.Module, b.Labels[0])
		if value := b.Body.Attributes["value"]; seen && value != nil && k.inForce[placeOf(value.SrcRange)] {
			k.expression(value.Expr, k.Block)
		}
		k.conditions(b)
		droppable = droppable && !named && k.roots[k.Module]
	case "check":
		k.Reach = Failing
	default:
		return
	}
	if droppable {
		k.add(b.Range(), "", "drop "+k.Block)
	}
}

// attributes returns those of b that are in force, in order.
func (k maker) attributes(b *hclsyntax.Block) (all []*hclsyntax.Attribute) {
	for _, attr := range b.Body.Attributes {
		if k.inForce[placeOf(attr.SrcRange)] {
			all = append(all, attr)
		}
	}
	slices.SortFunc(all, func(a, b *hclsyntax.Attribute) int { return cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte) })
	return all
}

func (k maker) repetition(b *hclsyntax.Block) {
	for _, attr := range k.attributes(b) {
		if _, switched := bare(attr.Expr).(*hclsyntax.ConditionalExpr); attr.Name == "count" && switched {
			k.choices(attr.Expr, k.Block+".count")
		} else if attr.Name == "count" || attr.Name == "for_each" {
			k.expression(attr.Expr, k.Block+"."+attr.Name)
		}
	}
}

// conditions drops each of the validations, preconditions and postconditions of b.
func (k maker) conditions(b *hclsyntax.Block) {
	k.Reach = Failing
	for _, nested := range b.Body.Blocks {
		if nested.Type == "lifecycle" {
			k.conditions(nested)
		} else if slices.Contains([]string{"validation", "precondition", "postcondition"}, nested.Type) && len(k.attributes(nested)) > 0 {
			k.add(nested.Range(), "", "drop a "+nested.Type+" of "+k.Block)
		}
	}
}

func (k maker) variable(b *hclsyntax.Block, merged *source.Block) {
	k.conditions(b)
	for _, attr := range k.attributes(b) {
		if attr.Name == "default" && k.defaultUsed(k.Module, merged) {
			k.expression(attr.Expr, "the default of "+k.Block)
		} else if attr.Name == "type" {
			_ = hclsyntax.VisitAll(attr.Expr, func(n hclsyntax.Node) hcl.Diagnostics {
				if call, ok := n.(*hclsyntax.FunctionCallExpr); ok && call.Name == "optional" && len(call.Args) == 2 {
					k.expression(call.Args[1], "a default in the type of "+k.Block)
				}
				return nil
			})
		}
	}
}

func (k maker) moduleArguments(b *hclsyntax.Block, child *source.Module) {
	for _, attr := range k.attributes(b) {
		if slices.Contains([]string{"source", "version", "providers", "count", "for_each", "depends_on"}, attr.Name) || child != nil && !k.live[child]["var."+attr.Name] {
			continue
		}
		needed := false
		if child != nil {
			variables := child.OfType("variable")
			if i := slices.IndexFunc(variables, func(v *source.Block) bool { return v.Labels[0] == attr.Name }); i >= 0 {
				fallback := variables[i].Attrs["default"]
				needed = fallback == nil || sameConstant(fallback.Expr, attr.Expr)
			}
		}
		k.argument(attr, !needed)
	}
}

func sameConstant(a, b hcl.Expression) bool {
	first, notConstant := a.Value(nil)
	second, norThis := b.Value(nil)
	return !notConstant.HasErrors() && !norThis.HasErrors() && first.RawEquals(second)
}

// arguments makes the mutants of a block that a provider defines. Its schema may be nil.
func (k maker) arguments(b *hclsyntax.Block, of *tfjson.SchemaBlock, meta ...string) {
	of = cmp.Or(of, &tfjson.SchemaBlock{})
	for _, attr := range k.attributes(b) {
		declared := cmp.Or(of.Attributes[attr.Name], &tfjson.SchemaAttribute{})
		if !slices.Contains(meta, attr.Name) && !declared.WriteOnly && !sameConstant(attr.Expr, &hclsyntax.LiteralValueExpr{Val: cty.NullVal(cty.DynamicPseudoType)}) {
			k.Argument, k.Constant = attr.Name, k.fixed && len(attr.Expr.Variables()) == 0
			k.argument(attr, !declared.Required)
		}
	}
	k.Argument, k.Constant = "", false
	if k.path == "" {
		k.conditions(b)
	}
	present := map[string]uint64{}
	for _, nested := range b.Body.Blocks {
		present[typeOf(nested)]++
	}
	for _, nested := range b.Body.Blocks {
		typ, inner := typeOf(nested), k
		if k.path == "" && slices.Contains([]string{"lifecycle", "provisioner", "connection"}, typ) || k.overridden(nested) {
			continue
		}
		declared := cmp.Or(of.NestedBlocks[typ], &tfjson.SchemaBlockType{})
		if present[typ] > declared.MinItems {
			k.add(nested.Range(), "", "drop the block "+k.Block+"."+k.path+typ)
		}
		inner.path += typ + "."
		if nested.Type == "dynamic" {
			inner.dynamic(nested, declared.Block)
		} else {
			inner.arguments(nested, declared.Block)
		}
	}
}

func (k maker) overridden(b *hclsyntax.Block) bool {
	return len(b.Body.Attributes) > 0 && len(k.attributes(b)) == 0
}

func typeOf(b *hclsyntax.Block) string {
	if b.Type == "dynamic" && len(b.Labels) == 1 {
		return b.Labels[0]
	}
	return b.Type
}

func (k maker) dynamic(b *hclsyntax.Block, of *tfjson.SchemaBlock) {
	iterator, read := typeOf(b), false
	if attr := b.Body.Attributes["iterator"]; attr != nil {
		iterator = hcl.ExprAsKeyword(attr.Expr)
	}
	k.fixed = false
	for _, content := range b.Body.Blocks {
		k.arguments(content, of)
		_ = hclsyntax.VisitAll(content, func(n hclsyntax.Node) hcl.Diagnostics {
			reference, ok := n.(*hclsyntax.ScopeTraversalExpr)
			read = read || ok && reference.Traversal.RootName() == iterator
			return nil
		})
	}
	if loop := b.Body.Attributes["for_each"]; loop != nil && read {
		k.expression(loop.Expr, k.Block+"."+k.path+"for_each")
	} else if loop != nil {
		k.choices(loop.Expr, k.Block+"."+k.path+"for_each")
	}
}

func (k maker) argument(attr *hclsyntax.Attribute, optional bool) {
	name := k.Block + "." + k.path + attr.Name
	// A bool that is left out has one of its two values, so flipping it says all that dropping it would.
	if literal, ok := attr.Expr.(*hclsyntax.LiteralValueExpr); optional && (!ok || literal.Val.Type() != cty.Bool) {
		k.add(attr.SrcRange, "", "drop "+name)
	}
	k.expression(attr.Expr, name)
}
