package mutant

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// opposites holds the operators that are flipped, each as it is written and as it becomes.
var opposites = map[*hclsyntax.Operation][2]string{
	hclsyntax.OpLogicalAnd: {"&&", "||"}, hclsyntax.OpLogicalOr: {"||", "&&"},
	hclsyntax.OpEqual: {"==", "!="}, hclsyntax.OpNotEqual: {"!=", "=="},
	hclsyntax.OpLessThan: {"<", ">="}, hclsyntax.OpGreaterThanOrEqual: {">=", "<"},
	hclsyntax.OpGreaterThan: {">", "<="}, hclsyntax.OpLessThanOrEqual: {"<=", ">"},
}

// nameArguments gives the argument of each function that names something, and so would only fail if it were changed.
var nameArguments = map[string]int{"lookup": 1, "file": 0, "templatefile": 0, "filebase64": 0, "fileset": 0, "regex": 0, "regexall": 0}

func bare(expr hclsyntax.Expression) hclsyntax.Expression {
	if inner, ok := expr.(*hclsyntax.ParenthesesExpr); ok {
		return bare(inner.Expression)
	}
	return expr
}

// expression makes the mutants of expr, which is the value of what name says.
func (k maker) expression(expr hclsyntax.Expression, name string) {
	_ = hclsyntax.Walk(expr, &walker{maker: k, name: name, roles: map[hclsyntax.Expression]role{}})
}

// choices makes those of the conditions alone, for an expression whose values stand only for on and off.
func (k maker) choices(expr hclsyntax.Expression, name string) {
	if choice, ok := bare(expr).(*hclsyntax.ConditionalExpr); ok {
		w := &walker{maker: k, name: name, roles: map[hclsyntax.Expression]role{choice.TrueResult: passedOver, choice.FalseResult: passedOver}}
		_ = hclsyntax.Walk(expr, w)
	}
}

type role int

const (
	forced     role = 1 + iota // a condition that has been made true and false, so that flipping it shows no more
	passedOver                 // with all that is in it
)

type walker struct {
	maker
	name  string
	roles map[hclsyntax.Expression]role
	depth int // within what is passed over
}

func (w *walker) Exit(hclsyntax.Node) hcl.Diagnostics {
	w.depth = max(0, w.depth-1)
	return nil
}

func (w *walker) Enter(n hclsyntax.Node) hcl.Diagnostics {
	expr, _ := n.(hclsyntax.Expression)
	if scope, ok := n.(hclsyntax.ChildScope); ok && w.roles[scope.Expr] == passedOver {
		w.depth++
		return nil
	}
	if _, isKey := n.(*hclsyntax.ObjectConsKeyExpr); w.depth > 0 || isKey || w.roles[expr] == passedOver {
		w.depth++
		return nil
	}
	switch n := n.(type) {
	case *hclsyntax.ConditionalExpr:
		w.conditional(n)
	case *hclsyntax.ForExpr:
		if n.CondExpr != nil {
			w.force(n.CondExpr, true, "keep every element in ")
			w.force(n.CondExpr, false, "keep no element in ")
		}
	case *hclsyntax.BinaryOpExpr:
		w.operator(n)
	case *hclsyntax.UnaryOpExpr:
		if n.Op == hclsyntax.OpLogicalNot && w.roles[n] != forced {
			w.add(n.SymbolRange, "", "flip a condition in "+w.name)
		}
	case *hclsyntax.IndexExpr:
		w.roles[n.Key] = passedOver
	case *hclsyntax.FunctionCallExpr:
		if i, has := nameArguments[n.Name]; has && i < len(n.Args) {
			w.roles[n.Args[i]] = passedOver
		}
	case *hclsyntax.TemplateExpr:
		w.template(n)
	case *hclsyntax.LiteralValueExpr:
		if n.Val.Type() == cty.Bool && w.roles[n] != forced {
			w.add(n.SrcRange, written(n.Val.Not()), "flip a bool in "+w.name)
		} else if n.Val.Type() == cty.Number {
			w.add(n.SrcRange, written(n.Val.Add(cty.NumberIntVal(1))), "change a number in "+w.name)
		}
	}
	return nil
}

func written(value cty.Value) string { return string(hclwrite.TokensForValue(value).Bytes()) }

func (w *walker) text(n hclsyntax.Node) string {
	return strings.Join(strings.Fields(string(n.Range().SliceBytes(w.File.Bytes))), " ")
}

func (w *walker) conditional(n *hclsyntax.ConditionalExpr) {
	if w.text(n.TrueResult) == w.text(n.FalseResult) {
		w.roles[n.Condition] = passedOver
		return
	}
	switch value, diags := n.Condition.Value(nil); {
	case diags.HasErrors() || value.Type() != cty.Bool || value.IsNull():
	case value.True():
		w.roles[n.FalseResult] = passedOver
	default:
		w.roles[n.TrueResult] = passedOver
	}
	// Both branches of `x != null ? x : null` are x.
	if condition := w.text(bare(n.Condition)); condition != w.text(n.TrueResult)+" != "+w.text(n.FalseResult) {
		w.force(n.Condition, true, "always take the first branch in ")
	}
	if condition := w.text(bare(n.Condition)); condition != w.text(n.FalseResult)+" == "+w.text(n.TrueResult) {
		w.force(n.Condition, false, "always take the second branch in ")
	}
}

func (w *walker) force(condition hclsyntax.Expression, to bool, change string) {
	w.roles[bare(condition)] = forced
	if value, diags := condition.Value(nil); diags.HasErrors() || !value.RawEquals(cty.BoolVal(to)) {
		w.add(condition.Range(), strconv.FormatBool(to), change+w.name)
	}
}

func (w *walker) operator(n *hclsyntax.BinaryOpExpr) {
	symbols, flips := opposites[n.Op]
	if logical := n.Op == hclsyntax.OpLogicalAnd || n.Op == hclsyntax.OpLogicalOr; !flips || w.roles[n] == forced && !logical {
		return
	}
	between := hcl.Range{Filename: n.SrcRange.Filename, Start: n.LHS.Range().End, End: n.RHS.Range().Start}
	tokens, _ := hclsyntax.LexExpression(between.SliceBytes(w.File.Bytes), between.Filename, between.Start)
	if i := slices.IndexFunc(tokens, func(t hclsyntax.Token) bool { return string(t.Bytes) == symbols[0] }); i >= 0 {
		w.add(tokens[i].Range, symbols[1], "turn "+symbols[0]+" into "+symbols[1]+" in "+w.name)
	}
}

// template changes the end of a quoted string's own text: a digit to another, which keeps an address or a size valid,
// and anything else by adding a letter.
func (w *walker) template(n *hclsyntax.TemplateExpr) {
	if !bytes.HasPrefix(n.SrcRange.SliceBytes(w.File.Bytes), []byte(`"`)) {
		return // a heredoc is as a rule a script or a document, which a letter would only break
	}
	if string(n.SrcRange.SliceBytes(w.File.Bytes)) == `""` {
		w.add(n.SrcRange, written(cty.StringVal("x")), "change a string in "+w.name)
		return
	}
	for _, part := range slices.Backward(n.Parts) {
		if literal, ok := part.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String && !literal.SrcRange.Empty() {
			text := string(literal.SrcRange.SliceBytes(w.File.Bytes))
			if last := text[len(text)-1]; last >= '0' && last <= '9' {
				text = text[:len(text)-1] + string(last^1)
			} else {
				text += "x"
			}
			w.add(literal.SrcRange, text, "change a string in "+w.name)
			return
		}
	}
}
