package mockset

import (
	"iter"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A site is where an expression stands.
type site struct {
	scope     *static.Scope
	block     *source.Block       // for self and each; may be nil
	iterators map[string]iterator // of the for expressions and dynamic blocks around it
}

// An iterator is a name that stands for each element of a collection.
type iterator struct {
	at         site
	collection hcl.Expression
	part       []string // "key" or "value", or nil if it is an object of both
}

func (s site) with(name string, it iterator) site {
	outer := s.iterators
	s.iterators = map[string]iterator{}
	maps.Copy(s.iterators, outer)
	s.iterators[name] = it
	return s
}

var modes = map[string]tfaddr.Mode{"resource": tfaddr.Managed, "data": tfaddr.Data, "ephemeral": tfaddr.Ephemeral}

func blockAddress(scope *static.Scope, b *source.Block) tfaddr.Address {
	return tfaddr.Address{Module: moduleAddress(scope.Tree), Mode: modes[b.Type], Type: b.Labels[0], Name: b.Labels[1]}
}

// An argument is an attribute that a block sets, at any depth.
type argument struct {
	site
	path []string // the types of the nested blocks, and then its name
	expr hcl.Expression
}

var metaArguments = []string{"count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"}

func arguments(at site, b *source.Block, path []string) iter.Seq[argument] {
	return func(yield func(argument) bool) {
		isMeta := func(name string) bool { return path == nil && slices.Contains(metaArguments, name) }
		for name, attr := range b.Attrs {
			if !isMeta(name) && !yield(argument{at, append(slices.Clip(path), name), attr.Expr}) {
				return
			}
		}
		for _, nested := range b.Blocks {
			inner, name, bodies := at, nested.Type, []*source.Block{nested}
			if collection := nested.Attrs["for_each"]; name == "dynamic" && collection != nil && len(nested.Labels) == 1 {
				name, bodies = nested.Labels[0], nested.OfType("content")
				inner = at.with(nested.Iterator(), iterator{at, collection.Expr, nil})
				blocks := &hclsyntax.ForExpr{CollExpr: forecast.Native(collection.Expr), SrcRange: collection.Range} // for how many there are
				if !yield(argument{at, append(slices.Clip(path), name), blocks}) {
					return
				}
			}
			for _, body := range bodies {
				for a := range arguments(inner, body, append(slices.Clip(path), name)) {
					if !isMeta(name) && !yield(a) {
						return
					}
				}
			}
		}
	}
}
