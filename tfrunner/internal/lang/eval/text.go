package eval

import (
	"fmt"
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
const maxText = 1 << 20

// Text returns as much of a string as is known.
func (s *Scope) Text(expr hcl.Expression) string { return s.text(expr, false) }

// RelativeText is [Scope.Text], except that what abspath or path.cwd would make absolute stays relative to the root module.
func (s *Scope) RelativeText(expr hcl.Expression) string { return s.text(expr, true) }

func (s *Scope) text(expr hcl.Expression, relative bool) string {
	switch e := source.Native(expr).(type) {
	case *hclsyntax.LiteralValueExpr:
		return textOf(e.Val)
	case *hclsyntax.TemplateWrapExpr:
		return s.text(e.Wrapped, relative)
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range e.Parts {
			if text.WriteString(s.text(part, relative)); text.Len() > maxText {
				return Unknown
			}
		}
		return text.String()
	case *hclsyntax.FunctionCallExpr:
		switch {
		case !relative || len(e.Args) != 1:
		case e.Name == "abspath":
			return s.text(e.Args[0], relative)
		case e.Name == "dirname" && (!s.Value(e).IsKnown() || filepath.IsAbs(textOf(s.Value(e)))):
			return s.text(e.Args[0], relative) + "/.."
		}
	case *hclsyntax.ScopeTraversalExpr:
		switch ref := source.RefOf(e.Traversal); {
		case ref.Kind == "local" && len(ref.Rest) == 0 && s.Locals[ref.Name] != nil:
			return textOf(s.once([2]string{fmt.Sprint("text ", relative), ref.Name}, func() cty.Value {
				return cty.StringVal((&Scope{Frame: s.Frame}).text(s.Locals[ref.Name].Expr, relative))
			}))
		case relative && ref.Kind == "path" && ref.Member() == "cwd":
			return "."
		}
	}
	return textOf(s.Value(expr))
}

func textOf(value cty.Value) string {
	if text, err := convert.Convert(value, cty.String); err == nil && text.IsKnown() && !text.IsNull() {
		return text.AsString()
	}
	return Unknown
}
