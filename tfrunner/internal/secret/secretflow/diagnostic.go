package secretflow

import (
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
)

// Summaries of Terraform's own, which never hold a value.
var (
	// Under these Terraform quotes no value, or leaves out a sensitive one by itself.
	safeDetail = []string{
		"Argument is deprecated", "Call to unknown function", "Check block assertion failed", "Deprecated attribute", "Deprecated value used",
		"Incorrect attribute value type", "Inconsistent conditional result types", "Instance cannot be destroyed", "Invalid count argument",
		"Invalid for_each argument", "Invalid index", "Invalid template interpolation value", "Invalid use of ephemeral value",
		"Invalid value for input variable", "Invalid value for variable", "Missing required argument",
		"Module output value precondition failed", "Output refers to sensitive values", "Plugin did not respond",
		"Reference to undeclared input variable", "Reference to undeclared local value", "Reference to undeclared module",
		"Reference to undeclared resource", "Request cancelled", "Resource postcondition failed", "Resource precondition failed",
		"Unsupported argument", "Unsupported attribute", "Unsupported block type",
	}
	unsafeDetail = []string{
		failedCall, "Invalid function argument", "Duplicate object key", "local-exec provisioner error", "remote-exec provisioner error",
	}
)

const failedCall = "Error in function call"

// showVariable names the environment variable that, set to 1, turns withholding off.
const showVariable = "TFRUNNER_SHOW_WITHHELD"

// withhold returns d with only its place and what is sure to hold no secret.
func withhold(d engine.Diagnostic) engine.Diagnostic {
	if !slices.Contains(unsafeDetail, d.Summary) {
		d.Summary = "Message withheld"
	}
	d.Detail = "The text is withheld, because it may quote a sensitive value that only Terraform knows. " +
		"To see it, where no log keeps it, set " + showVariable + "=1."
	return d
}

// exposure returns the exposure of what a diagnostic may quote: the argument that it points at, or else
// any in its block. It passes over the arguments for which known is true.
func (t *tracer) exposure(d engine.Diagnostic, known func(argument string) bool) (all exposure) {
	if slices.Contains(safeDetail, d.Summary) {
		return public
	}
	if t.root == nil {
		return unmasked
	}
	path := d.Range.Filename
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.root.Dir, path)
	}
	for scope := range t.root.Scopes() {
		for _, provider := range scope.OfType("provider") { // any of its errors may quote its settings
			t.arguments(scope, provider, func(string) bool { return true })
		}
		if scope.Dir != filepath.Dir(path) {
			continue
		}
		for _, block := range blocksAt(scope, filepath.Base(path), d.Range.Start.Line) {
			all |= t.within(scope, block, d, known)
		}
	}
	return all
}

// blocksAt returns the blocks that a line may belong to, with their overrides. In JSON there can be several.
func blocksAt(scope *static.Scope, file string, line int) (found []*source.Block) {
	nearest := scope.BlockAt(file, line)
	touches := func(r hcl.Range) bool {
		return filepath.Base(r.Filename) == file && r.Start.Line <= line && line <= r.End.Line
	}
	for _, b := range scope.Blocks {
		if b == nearest || slices.Contains(b.Layers, nearest) || touches(b.DefRange) ||
			slices.ContainsFunc(slices.Collect(b.AllAttrs()), func(attr *hcl.Attribute) bool { return touches(attr.Range) }) {
			found = append(found, b)
		}
	}
	return found
}

func (t *tracer) within(scope *static.Scope, block *source.Block, d engine.Diagnostic, known func(string) bool) exposure {
	at := hcl.Pos{Line: d.Range.Start.Line, Column: d.Range.Start.Column}
	unfinished := func(call *hclsyntax.FunctionCallExpr) bool {
		from := call.OpenParenRange.End
		if d.Summary == failedCall {
			from = call.NameRange.Start
		}
		return !before(at, from) && before(at, call.CloseParenRange.End)
	}
	for attr := range block.AllAttrs() {
		if filepath.Base(attr.Range.Filename) != filepath.Base(d.Range.Filename) || before(at, attr.Range.Start) || !before(at, attr.Range.End) {
			continue
		}
		found := t.expression(scope, block, attr.Expr, unfinished) // even if it is known, since a file may have changed
		if block.Attrs[attr.Name] == attr && known(attr.Name) {
			return masked
		}
		return found
	}
	return t.arguments(scope, block, func(name string) bool { return !known(name) })
}

func before(a, b hcl.Pos) bool { return a.Line < b.Line || a.Line == b.Line && a.Column < b.Column }
