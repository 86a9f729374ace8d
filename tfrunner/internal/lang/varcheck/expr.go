package varcheck

import (
	"bytes"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A template is a string in JSON, which Terraform reads as a template.
type template struct {
	start, end int // of the string with its quotes
	text       []byte
	expr       hclsyntax.Expression
}

func templates(json []byte) iter.Seq[template] {
	return func(yield func(template) bool) {
		decoder := jsontext.NewDecoder(bytes.NewReader(json), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		for {
			if decoder.PeekKind() != '"' {
				if _, err := decoder.ReadToken(); err != nil {
					return
				}
				continue
			}
			quoted, _ := decoder.ReadValue()
			t := template{end: int(decoder.InputOffset())}
			t.start = t.end - len(quoted)
			t.text, _ = jsontext.AppendUnquote(nil, quoted)
			var diags hcl.Diagnostics
			if t.expr, diags = hclsyntax.ParseTemplate(t.text, "", hcl.InitialPos); !diags.HasErrors() && !yield(t) {
				return
			}
		}
	}
}

// asChildModule rewrites a file of the root module to mean the same in a child: path.module becomes path.root.
func asChildModule(name string, text []byte) []byte {
	if !source.IsJSON(name) {
		file, _ := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
		var references []hcl.Traversal
		_ = hclsyntax.VisitAll(file.Body.(*hclsyntax.Body), func(node hclsyntax.Node) hcl.Diagnostics {
			if attr, ok := node.(*hclsyntax.Attribute); ok {
				references = append(references, attr.Expr.Variables()...)
			}
			return nil
		})
		return replaceModulePaths(text, references)
	}
	var out []byte
	done := 0
	for t := range templates(text) {
		if changed := replaceModulePaths(t.text, t.expr.Variables()); !bytes.Equal(changed, t.text) {
			out, _ = jsontext.AppendQuote(append(out, text[done:t.start]...), changed)
			done = t.end
		}
	}
	return append(out, text[done:]...)
}

// replaceModulePaths returns a copy of text with those of its references replaced, and nothing moved.
func replaceModulePaths(text []byte, references []hcl.Traversal) []byte {
	text = slices.Clone(text)
	for _, reference := range references {
		if ref := source.RefOf(reference); ref.Kind == "path" && len(ref.Rest) > 0 && bytes.HasSuffix(ref.Rest[0].SourceRange().SliceBytes(text), []byte("module")) {
			copy(text[reference[1].SourceRange().End.Byte-len("module"):], "root  ")
		}
	}
	return text
}
