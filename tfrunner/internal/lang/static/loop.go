package static

import (
	"iter"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// Symbols are the values of the names that loops define, such as each.
type Symbols map[string]cty.Value

// A Loop is a for expression, a dynamic block, or the for_each or count of a block.
type Loop struct {
	over hcl.Expression
	bind func(key, value cty.Value) Symbols // nil for count
}

// ForLoop returns the loop of a for expression.
func ForLoop(e *hclsyntax.ForExpr) Loop {
	return Loop{e.CollExpr, func(key, value cty.Value) Symbols { return Symbols{e.KeyVar: key, e.ValVar: value} }}
}

// BlockLoops returns the loop by which a block repeats, if it does.
func BlockLoops(b *source.Block) []Loop {
	name := "each"
	if b.Type == "dynamic" && len(b.Labels) == 1 {
		name = b.Iterator()
	}
	switch {
	case b.Attrs["for_each"] != nil:
		return []Loop{{b.Attrs["for_each"].Expr, func(key, value cty.Value) Symbols {
			return Symbols{name: cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})}
		}}}
	case b.Attrs["count"] != nil:
		return []Loop{{over: b.Attrs["count"].Expr}}
	}
	return nil
}

// Iterations yields the symbols of each pass through nested loops, which come outermost first.
// A loop over what is unknown makes one pass, in which its symbols are unknown too.
func (s *Scope) Iterations(loops []Loop) iter.Seq[Symbols] {
	return func(yield func(Symbols) bool) { s.iterate(loops, Symbols{}, yield) }
}

func (s *Scope) iterate(loops []Loop, outer Symbols, yield func(Symbols) bool) bool {
	if len(loops) == 0 {
		return yield(outer)
	}
	over, _ := s.ValueWith(loops[0].over, outer).UnmarkDeep()
	for own := range loops[0].passes(over) {
		symbols := maps.Clone(outer)
		if maps.Copy(symbols, own); !s.iterate(loops[1:], symbols, yield) {
			return false
		}
	}
	return true
}

func (l Loop) passes(over cty.Value) iter.Seq[Symbols] {
	return func(yield func(Symbols) bool) {
		var count int64
		switch known := over.IsKnown() && !over.IsNull(); {
		case known && l.bind == nil && gocty.FromCtyValue(over, &count) == nil:
			for i := range count {
				if !yield(Symbols{"count": cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(i)})}) {
					return
				}
			}
		case l.bind == nil:
			yield(nil)
		case known && over.CanIterateElements():
			for key, value := range over.Elements() {
				if !yield(l.bind(key, value)) {
					return
				}
			}
		default:
			yield(l.bind(cty.DynamicVal, cty.DynamicVal))
		}
	}
}

// Instance returns the scope of a child module for one pass through the loop of its call.
func (s *Scope) Instance(symbols Symbols) *Scope {
	return &Scope{Tree: s.Tree, Parent: s.Parent, Call: s.Call, callSymbols: symbols, root: s.root, functions: s.functions}
}
