package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/tffunc"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// An expression is HCL that may refer to self.
type expression struct {
	*tffunc.Bounded
	text  string        // as written, on one line
	paths []tfaddr.Path // what it reads of self; an empty one is all of it
}

// expression reads an argument, if it is set. Its names are checked now, since can and try would hide a misspelt one.
func (r *reader) expression(attr *hcl.Attribute, file []byte) *expression {
	if attr == nil {
		return nil
	}
	e := &expression{text: strings.Join(strings.Fields(string(attr.Expr.Range().SliceBytes(file))), " ")}
	for _, reference := range attr.Expr.Variables() {
		if reference.RootName() != "self" {
			r.reject(reference.SourceRange(), "%s can refer only to self, not to %s", attr.Name, reference.RootName())
		} else if path := pathOf(reference[1:]); !slices.ContainsFunc(e.paths, func(p tfaddr.Path) bool { return slices.Equal(p, path) }) {
			e.paths = append(e.paths, path)
		}
	}
	if syntax, ok := attr.Expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(syntax, func(node hclsyntax.Node) hcl.Diagnostics { // the visitor returns none
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
				if _, known := tffunc.Pure()[call.Name]; !known {
					r.reject(call.NameRange, "rules have no function %q%s", call.Name, suggest.Hint(call.Name, slices.Collect(maps.Keys(tffunc.Pure()))))
				}
			}
			return nil
		})
	}
	if attr.Name == "condition" && len(attr.Expr.Variables()) == 0 {
		r.reject(attr.Range, "condition does not refer to self, so it says the same of every resource; is it in quotes?")
	}
	e.Bounded = tffunc.Bound(attr.Expr)
	return e
}

func pathOf(steps hcl.Traversal) tfaddr.Path {
	var path tfaddr.Path
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			path = append(path, tfaddr.Name(step.Name))
		case hcl.TraverseIndex:
			key, err := convert.Convert(step.Key, cty.String)
			if err != nil || key.IsNull() {
				return path
			}
			if step.Key.Type() == cty.Number {
				i, _ := step.Key.AsBigFloat().Int64()
				path = append(path, tfaddr.Index(int(i)))
			} else {
				path = append(path, tfaddr.Name(key.AsString()))
			}
		}
	}
	return path
}

// evaluate converts only the attributes that the expression reads: most objects have many more.
func (e *expression) evaluate(object tfplan.Value, toCty func(tfplan.Value) cty.Value) (cty.Value, hcl.Diagnostics) {
	var self cty.Value
	if object.Kind() != tfplan.Object || slices.ContainsFunc(e.paths, func(p tfaddr.Path) bool { return len(p) == 0 }) {
		self = toCty(object)
	} else {
		attributes := make(map[string]cty.Value, len(e.paths))
		for _, path := range e.paths {
			name, _ := path[0].Name()
			if _, done := attributes[name]; done {
				continue
			}
			if v := object.Walk(path[:1]); v.Kind() != tfplan.Absent {
				attributes[name] = toCty(v)
			}
		}
		self = cty.ObjectVal(attributes)
	}
	return e.Value(map[string]cty.Value{"self": self})
}

// A condition is a test that each instance must pass, and what to say if one does not.
type condition struct {
	test    *expression
	message *expression // may be nil
	passed  *memo
}

func (c condition) check(change *tfplan.Change) error {
	key, keyed := c.test.inputs(change.After)
	if keyed && c.passed.has(key) {
		return nil
	}
	err := c.judge(change.After)
	if keyed && err == nil {
		c.passed.add(key)
	}
	return err
}

func (c condition) judge(self tfplan.Value) error {
	result, diags := c.test.evaluate(self, inClear)
	verdict, notBool := convert.Convert(result, cty.Bool)
	var failure error
	switch {
	case diags.HasErrors():
		failure = fmt.Errorf("cannot evaluate %s: %s", c.test.text, c.describe(diags[0], self))
	case notBool != nil:
		failure = fmt.Errorf("%s is a %s, want true or false", c.test.text, result.Type().FriendlyName())
	case !verdict.IsKnown():
		failure = fmt.Errorf("cannot tell whether %s: %w", c.test.text, c.whyUnknown(self))
	case verdict.RawEquals(cty.True):
		return nil
	default:
		return errors.New(cmp.Or(c.say(self), "fails "+c.test.text) + c.values(self))
	}
	if message := c.say(self); message != "" {
		return fmt.Errorf("%w%s\n    %s", failure, c.values(self), message)
	}
	return fmt.Errorf("%w%s", failure, c.values(self))
}

// describe leaves out the detail of an error if it could quote what was made from a secret.
func (c condition) describe(d *hcl.Diagnostic, self tfplan.Value) string {
	if slices.ContainsFunc(c.test.paths, func(path tfaddr.Path) bool { return self.Walk(path).IsMasked() }) {
		return d.Summary
	}
	detail, _, _ := strings.Cut(d.Detail, "\n")
	return detail
}

func (c condition) whyUnknown(self tfplan.Value) error {
	for _, path := range c.test.paths {
		if v := self.Walk(path); v.Kind() != tfplan.Absent && v.Err() != nil {
			return v.Err()
		}
	}
	return errors.New("a function was given null")
}

// say returns the error message, made from values as they are printed, or as it is written if that fails.
func (c condition) say(self tfplan.Value) string {
	if c.message == nil {
		return ""
	}
	result, diags := c.message.evaluate(self, asPrinted)
	text, err := convert.Convert(result, cty.String)
	if diags.HasErrors() || err != nil || !text.IsKnown() || text.IsNull() {
		return strings.Trim(c.message.text, `"`)
	}
	return strings.TrimSpace(text.AsString())
}

// values shows what the test read, in indented lines.
func (c condition) values(self tfplan.Value) string {
	const most = 300
	var lines strings.Builder
	for _, path := range c.test.paths {
		name := append(tfaddr.Path{tfaddr.Name("self")}, path...)
		switch v := self.Walk(path); {
		case len(path) == 0:
		case v.Kind() == tfplan.Absent:
			fmt.Fprintf(&lines, "\n    %s is absent: %v", name, v.Err())
		default:
			text := v.String()
			if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
				text = short + "…"
			}
			fmt.Fprintf(&lines, "\n    %s = %s", name, text)
		}
	}
	return lines.String()
}
