package secretflow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
)

var (
	// keepsText names the functions after which a secret is still in a form that masking finds.
	keepsText = strings.Fields(`base64decode base64encode chomp chunklist coalesce coalescelist compact concat distinct element
		ephemeralasnull flatten indent join jsondecode jsonencode keys lookup merge one reverse setintersection
		setproduct setsubtract setunion slice sort templatefile templatestring tolist tomap toset tostring trimspace try urlencode
		values yamldecode yamlencode zipmap`)
	// dropsText names those whose result gives no secret away, and nonsensitive, by which the author says so.
	dropsText = strings.Fields(`alltrue anytrue base64sha256 base64sha512 bcrypt can contains endswith fileexists index issensitive
		length md5 nonsensitive sha1 sha256 sha512 startswith strcontains tobool uuidv5`)
)

// expression returns the exposure of an expression in a block.
// Calls for which unfinished is true have failed, so there is no result of theirs to quote.
func (t *tracer) expression(scope *static.Scope, block *source.Block, expr hcl.Expression, unfinished func(*hclsyntax.FunctionCallExpr) bool) exposure {
	if _, native := expr.(hclsyntax.Expression); !native {
		unfinished = nil // a call within a JSON string does not know its place in the file
	}
	w := walker{tracer: t, scope: scope, block: block, unfinished: unfinished, stack: []exposure{public}, selected: map[hclsyntax.Node][]string{}}
	for _, native := range static.Native(expr) {
		_ = hclsyntax.Walk(native, &w)
	}
	return w.stack[0]
}

// A walker works out the exposure of each node of an expression from those of its children.
type walker struct {
	*tracer
	scope      *static.Scope
	block      *source.Block
	unfinished func(*hclsyntax.FunctionCallExpr) bool

	stack    []exposure                  // of the children so far, for each open node
	seen     exposure                    // of all nodes so far, which covers the collection of any for that is open
	selected map[hclsyntax.Node][]string // the names that follow an index or a splat, as b does in a[i].b
}

func (w *walker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	w.stack = append(w.stack, public)
	switch e := node.(type) {
	case *hclsyntax.RelativeTraversalExpr:
		w.selected[e.Source] = static.Names(e.Traversal)
	case *hclsyntax.IndexExpr:
		w.selected[e.Collection] = w.selected[e]
	case *hclsyntax.SplatExpr:
		if each, ok := e.Each.(*hclsyntax.RelativeTraversalExpr); ok {
			w.selected[e.Source] = static.Names(each.Traversal)
		}
	}
	return nil
}

func (w *walker) Exit(node hclsyntax.Node) hcl.Diagnostics {
	top := len(w.stack) - 1
	e := w.exposure(node, w.stack[top])
	w.stack = w.stack[:top]
	w.stack[top-1], w.seen = w.stack[top-1]|e, w.seen|e
	return nil
}

func (w *walker) exposure(node hclsyntax.Node, children exposure) exposure {
	switch e := node.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		names := append(static.Names(e.Traversal), w.selected[e]...)
		exposure, named := w.reference(w.scope, w.block, names)
		if !named {
			return w.seen | w.collections()
		}
		return w.workOut(e, exposure)
	case *hclsyntax.ForExpr:
		return w.workOut(e, children)
	case *hclsyntax.BinaryOpExpr:
		if e.Op.Type == cty.Bool {
			return public
		}
		return w.changed(e, children)
	case *hclsyntax.FunctionCallExpr:
		return w.call(e, children)
	}
	return children
}

func (w *walker) call(call *hclsyntax.FunctionCallExpr, arguments exposure) exposure {
	switch {
	case w.unfinished != nil && w.unfinished(call), slices.Contains(keepsText, call.Name), w.isPlainFormat(call):
		return arguments
	case slices.Contains(dropsText, call.Name):
		return arguments & fetched
	case call.Name == "sensitive":
		return w.declaredSecret(arguments, w.scope.Value(call))
	}
	return w.changed(call, arguments)
}

// plainFormat matches a format whose verbs neither cut nor recode their values.
var plainFormat = regexp.MustCompile(`^([^%]|%(\[\d+\])?[%dqsv])*$`)

func (w *walker) isPlainFormat(call *hclsyntax.FunctionCallExpr) bool {
	if call.Name != "format" && call.Name != "formatlist" || len(call.Args) == 0 {
		return false
	}
	format := static.Strings(w.scope.Value(call.Args[0]))
	return len(format) == 1 && plainFormat.MatchString(format[0])
}

// changed returns the exposure of an expression that makes another text of its operands.
func (w *walker) changed(expr hcl.Expression, operands exposure) exposure {
	if !operands.holdsSecrets() {
		return operands
	}
	return w.workOut(expr, unmasked)
}

// workOut evaluates an expression that may hold a secret. If it cannot, the exposure stays as it is.
func (w *walker) workOut(expr hcl.Expression, before exposure) exposure {
	if !before.holdsSecrets() {
		return before
	}
	return w.learn(w.scope.Value(expr), before)
}

// collections returns the exposure of what the block, and the dynamic blocks in it, repeat over.
func (w *walker) collections() (all exposure) {
	if w.block != nil {
		for attr := range w.block.AllAttrs() {
			if attr.Name == "for_each" {
				all |= w.attribute(w.scope, w.block, attr)
			}
		}
	}
	return all
}

// declaredSecret returns the exposure of a value that the module says is secret.
// Unless all that providers give to it is known as secret already, that part may be the reason.
func (t *tracer) declaredSecret(before exposure, value cty.Value) exposure {
	if before != masked {
		before = unmasked
	}
	return t.learn(value, before)
}

// learn hides the secrets in a value. If part of it is unknown, the exposure stays as it is.
func (t *tracer) learn(value cty.Value, before exposure) exposure {
	t.hide(static.Secrets(value)...)
	switch {
	case !value.IsWhollyKnown():
		return before
	case value.ContainsMarked():
		return masked
	}
	return public
}
