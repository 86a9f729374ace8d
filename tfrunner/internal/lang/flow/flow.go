// Package flow finds where the value of an expression comes from: through locals, variables, outputs and the
// arguments of other blocks. Where it cannot tell what is selected it takes all, and where it meets something
// that it cannot follow it says so. What a value is, is for package eval.
package flow

import (
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A Read is a source of an expression's value: an object, a root variable, or a constant that is called secret.
type Read struct {
	Site // of an object; for the others, Block is nil
	Route
	Part Part // within one instance, or within the variable

	Variable string    // its name
	Secret   bool      // the variable is declared sensitive or ephemeral
	Constant cty.Value // unknown if it cannot be told
	Range    hcl.Range // of Constant, if it is written as a literal
}

// Reads returns the sources of a part of expr, and whether those are sure to be all.
func Reads(at Site, expr hcl.Expression, part Part) (reads []Read, complete bool) {
	return Route{}.Reads(at, expr, part)
}

// Reads is [Reads] for an expression whose own value goes on by r.
func (r Route) Reads(at Site, expr hcl.Expression, part Part) (reads []Read, complete bool) {
	t := tracer{seen: map[visit]bool{}}
	t.follow(at, part, r, source.Native(expr))
	return t.reads, !t.lost
}

// Origins returns all that a part of expr may be made of, whatever the input: constants too, but nothing that only chooses
// among values. A text is [Whole] if nothing has changed but its case or the space around it. It reports false if it was cut short.
func Origins(at Site, expr hcl.Expression, part Part) (reads []Read, finished bool) {
	t := tracer{seen: map[visit]bool{}, origins: true}
	t.follow(at, part, Route{Sensitive: true, AllBranches: true}, source.Native(expr))
	return t.reads, len(t.seen) < maxVisits
}

// A Site is where an expression stands.
type Site struct {
	Scope *eval.Scope
	Block *source.Block // the top-level one, for self and each; may be nil

	Loops []*hclsyntax.ForExpr // around the expression, the outermost first; a dynamic block is one too
}

// At returns the site of the block at a place in the root's tree. The expressions in a run block see the module
// that it runs, so there is none if that is not installed.
func At(root *eval.Scope, place source.Place) (Site, bool) {
	at := Site{Scope: root.Of(place.Tree), Block: place.Block}
	for run, target := range runs(root) {
		if run.Block == place.Block {
			at.Scope = target
		}
	}
	return at, at.Scope != nil
}

// ReadsAt returns the sources of the attributes at some places in the root's tree, as far as they can be traced.
func ReadsAt(root *eval.Scope, places []source.Place) (all []Read) {
	for _, place := range places {
		if block, found := At(root, place); found {
			sites := block.Of(place.Attrs)
			for _, attr := range place.Attrs {
				at, evaluated := sites[attr]
				if !evaluated {
					at = block
				}
				reads, _ := Reads(at, attr.Expr, nil)
				all = append(all, reads...)
			}
		}
	}
	return all
}

var kinds = map[tfaddr.Mode]string{tfaddr.Managed: "resource", tfaddr.Data: "data", tfaddr.Ephemeral: "ephemeral"}

// SiteOf returns the site of the block that an object belongs to, whichever its instance, if the root's tree has it.
func SiteOf(root *eval.Scope, object tfaddr.Address) (Site, bool) {
	for _, call := range object.Module.Calls() {
		if root = root.Child(call.Name); root == nil {
			return Site{}, false
		}
	}
	block := root.Resolve(source.Ref{Kind: kinds[object.Mode], Name: object.Type + "." + object.Name})
	return Site{Scope: root, Block: block}, block != nil
}

// Address returns that of the resource, data or ephemeral block at a site.
func (at Site) Address() tfaddr.Address {
	modes := map[string]tfaddr.Mode{"data": tfaddr.Data, "ephemeral": tfaddr.Ephemeral}
	module := tfaddr.Module(strings.TrimSuffix(at.Scope.Prefix(), "."))
	return tfaddr.Address{Module: module, Mode: modes[at.Block.Type], Type: at.Block.Labels[0], Name: at.Block.Labels[1]}
}

// Within returns the site of the key, the value and the condition of a for expression.
func (at Site) Within(e *hclsyntax.ForExpr) Site {
	return Site{at.Scope.With(e.KeyVar, cty.DynamicVal).With(e.ValVar, cty.DynamicVal), at.Block, append(slices.Clip(at.Loops), e)}
}

// Expressions yields each expression in the block at a site, the outer before the inner, with the site where it stands.
func (at Site) Expressions() iter.Seq2[Site, hclsyntax.Expression] {
	return func(yield func(Site, hclsyntax.Expression) bool) {
		_ = hclsyntax.Walk(at.Block.Body(nil), &walker{yield: yield, open: []openNode{{at: at}}}) // the walker returns none
	}
}

// Of returns the sites of some attributes in the block, without those that hold no expression.
func (at Site) Of(attrs []*hcl.Attribute) map[*hcl.Attribute]Site {
	sites, nested := map[*hcl.Attribute]Site{}, map[hcl.Range]*hcl.Attribute{}
	for _, attr := range attrs {
		if at.Block.Attrs[attr.Name] != attr {
			nested[source.Native(attr.Expr).Range()] = attr
		} else if at.Block.Body(func(name string) bool { return name == attr.Name }).Items != nil {
			sites[attr] = at
		}
	}
	if len(nested) > 0 {
		for inner, expr := range at.Expressions() {
			if attr := nested[expr.Range()]; attr != nil {
				sites[attr] = inner
				delete(nested, expr.Range()) // an expression within it may have the same range
			}
		}
	}
	return sites
}

type walker struct {
	yield func(Site, hclsyntax.Expression) bool // nil once it has had enough
	open  []openNode
}

type openNode struct {
	hclsyntax.Node
	at Site
}

func (w *walker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	parent := w.open[len(w.open)-1]
	if _, binds := node.(hclsyntax.ChildScope); binds {
		parent.at = parent.at.Within(parent.Node.(*hclsyntax.ForExpr))
	} else if expr, ok := node.(hclsyntax.Expression); ok && w.yield != nil && !w.yield(parent.at, expr) {
		w.yield = nil
	}
	w.open = append(w.open, openNode{node, parent.at})
	return nil
}

func (w *walker) Exit(hclsyntax.Node) hcl.Diagnostics {
	w.open = w.open[:len(w.open)-1]
	return nil
}
