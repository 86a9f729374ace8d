package eval

import (
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// Unknown stands for a part of a [Scope.Text] that is known only at run time.
const Unknown = "\x00"

// maxText is the length from which a text is unknown, since locals can double one at every step.
const maxText = 64 << 10

// Text returns as much of a string as is known. What abspath or path.cwd would make absolute stays relative to the root module.
func (s *Scope) Text(expr hcl.Expression) string {
	switch e := source.Native(expr).(type) {
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range e.Parts {
			if text.WriteString(s.Text(part)); text.Len() > maxText {
				return Unknown
			}
		}
		return text.String()
	case *hclsyntax.TemplateWrapExpr:
		return s.Text(e.Wrapped)
	case *hclsyntax.FunctionCallExpr:
		if len(e.Args) == 1 && e.Name == "abspath" {
			return s.Text(e.Args[0])
		} else if whole := textOf(s.Value(e)); len(e.Args) == 1 && e.Name == "dirname" && (whole == Unknown || filepath.IsAbs(whole)) {
			return s.Text(e.Args[0]) + "/.."
		}
	case *hclsyntax.ScopeTraversalExpr:
		ref := source.RefOf(e.Traversal)
		if local := s.Locals[ref.Name]; ref.Kind == "local" && len(ref.Rest) == 0 && local != nil {
			return textOf(s.once([2]string{"text", ref.Name}, func() cty.Value { return cty.StringVal((&Scope{Frame: s.Frame}).Text(local.Expr)) }))
		} else if ref.Kind == "path" && filepath.IsAbs(textOf(s.Value(e))) {
			return "."
		}
	case *hclsyntax.LiteralValueExpr:
		return textOf(e.Val)
	}
	return textOf(s.Value(expr))
}

func textOf(value cty.Value) string {
	if text, err := convert.Convert(value, cty.String); err == nil && text.IsKnown() && !text.IsNull() {
		return text.AsString()
	}
	return Unknown
}
