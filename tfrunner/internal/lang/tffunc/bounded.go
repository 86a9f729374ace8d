package tffunc

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

var errTooMuchWork = errors.New("too much work")

var refusing = sync.OnceValue(func() map[string]function.Function { return table(cty.NilVal, errTooMuchWork) })

// A Bounded is an expression that no other program evaluates, such as a rule's, and so must not run away here.
// It is safe for concurrent use.
type Bounded struct {
	expr   hcl.Expression
	meters sync.Map    // the work that is left, by the context of each evaluation under way
	spent  atomic.Bool // an evaluation was refused; thousands more must not each take as long
}

// Bound takes over expr, and puts a meter on each of its loops, calls and templates.
func Bound(expr hcl.Expression) *Bounded {
	b := &Bounded{expr: expr}
	syntax, ok := expr.(hclsyntax.Expression)
	if !ok {
		return b
	}
	var parts []*hclsyntax.Expression
	each := func(list []hclsyntax.Expression) {
		for i := range list {
			parts = append(parts, &list[i])
		}
	}
	_ = hclsyntax.VisitAll(syntax, func(node hclsyntax.Node) hcl.Diagnostics { // the visitor returns none
		switch node := node.(type) {
		case *hclsyntax.ForExpr:
			parts = append(parts, &node.CollExpr, &node.KeyExpr, &node.ValExpr)
		case *hclsyntax.FunctionCallExpr:
			each(node.Args)
		case *hclsyntax.TemplateExpr:
			if !node.IsStringLiteral() {
				each(node.Parts)
			}
		}
		return nil
	})
	for _, part := range append(parts, &syntax) {
		if *part != nil {
			*part = &metered{&hclsyntax.ParenthesesExpr{Expression: *part, SrcRange: (*part).Range()}, b}
		}
	}
	b.expr = syntax
	return b
}

// Value evaluates the expression with the pure functions. Past [MaxWork] it fails, whatever try or can
// made of that, and so does every later call.
func (b *Bounded) Value(variables map[string]cty.Value) (cty.Value, hcl.Diagnostics) {
	if b.spent.Load() {
		return cty.DynamicVal, b.refusal()
	}
	ctx, left := &hcl.EvalContext{Variables: variables, Functions: refusing()}, float64(MaxWork)
	b.meters.Store(ctx, &left)
	defer b.meters.Delete(ctx)
	if value, diags := b.expr.Value(ctx); left >= 0 && !refused(diags) {
		return value, diags
	}
	b.spent.Store(true)
	return cty.DynamicVal, b.refusal()
}

func (b *Bounded) refusal() hcl.Diagnostics {
	return hcl.Diagnostics{{
		Severity: hcl.DiagError, Subject: b.expr.Range().Ptr(), Summary: "Too much work",
		Detail: fmt.Sprintf("it handles more than the limit of %s, or %d MB of text", console.Count(MaxWork, "value"), MaxWork*BytesPerValue/1_000_000),
	}}
}

func refused(diags hcl.Diagnostics) bool {
	for _, d := range diags {
		if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](d); ok && errors.Is(call.FunctionCallError(), errTooMuchWork) {
			return true
		}
	}
	return false
}

// A metered expression charges the size of its value to the evaluation. Once that has no work left, all are unknown.
type metered struct {
	*hclsyntax.ParenthesesExpr
	of *Bounded
}

func (m *metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	top := ctx
	for top.Parent() != nil {
		top = top.Parent()
	}
	meter, _ := m.of.meters.Load(top)
	left := meter.(*float64)
	if *left < 0 {
		return cty.DynamicVal, nil
	}
	value, diags := m.Expression.Value(ctx)
	if *left -= size(value, *left); *left < 0 || refused(diags) {
		*left = -1
		return cty.DynamicVal, nil
	}
	return value, diags
}
