package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/graph"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/tffunc"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// An expression is HCL that may refer to self and before.
type expression struct {
	*tffunc.Bounded
	text  string // as written, on one line
	reads []read
}

// A read is what an expression takes of a change.
type read struct {
	root string      // "self" or "before"
	path tfaddr.Path // an empty one is all of it
}

func (r read) object(c *tfplan.Change) tfplan.Value {
	if r.root == "before" {
		return c.Before
	}
	return c.After
}

func (r read) value(c *tfplan.Change) tfplan.Value { return r.object(c).Walk(r.path) }

func (r read) String() string { return append(tfaddr.Path{tfaddr.Name(r.root)}, r.path...).String() }

func (e *expression) readsBefore() bool {
	return slices.ContainsFunc(e.reads, func(r read) bool { return r.root == "before" })
}

// expression reads an argument, if it is set. Its names are checked now, since can and try would hide a misspelt one.
func (r *reader) expression(attr *hcl.Attribute, file []byte) *expression {
	if attr == nil {
		return nil
	}
	e := &expression{text: strings.Join(strings.Fields(string(attr.Expr.Range().SliceBytes(file))), " ")}
	for _, reference := range attr.Expr.Variables() {
		next := read{reference.RootName(), graph.PathOf(reference[1:])}
		if next.root != "self" && next.root != "before" {
			r.reject(reference.SourceRange(), "%s can refer only to self and before, not to %s", attr.Name, next.root)
		} else if !slices.ContainsFunc(e.reads, func(known read) bool { return known.String() == next.String() }) {
			e.reads = append(e.reads, next)
		}
	}
	for call := range source.Calls(source.Native(attr.Expr)) {
		if _, known := tffunc.Pure()[call.Name]; !known {
			r.reject(call.NameRange, "rules have no function %q%s", call.Name, suggest.Hint(call.Name, slices.Collect(maps.Keys(tffunc.Pure()))))
		}
	}
	if attr.Name == "condition" && len(attr.Expr.Variables()) == 0 {
		r.reject(attr.Range, "condition does not refer to self, so it says the same of every resource; is it in quotes?")
	}
	e.Bounded = tffunc.Bound(attr.Expr)
	return e
}

// evaluate converts only the attributes that the expression reads: most objects have many more.
func (e *expression) evaluate(c *tfplan.Change, toCty func(tfplan.Value) cty.Value) (cty.Value, hcl.Diagnostics) {
	variables, attributes := map[string]cty.Value{}, map[string]map[string]cty.Value{"self": {}, "before": {}}
	for _, r := range e.reads {
		object := r.object(c)
		if len(r.path) == 0 || object.Kind() != tfplan.Object {
			variables[r.root] = toCty(object)
			delete(attributes, r.root)
		} else if taken := attributes[r.root]; taken != nil {
			name, _ := r.path[0].Name()
			_, done := taken[name]
			if v := object.Walk(r.path[:1]); !done && v.Kind() != tfplan.Absent {
				taken[name] = toCty(v)
			}
		}
	}
	for root, taken := range attributes {
		variables[root] = cty.ObjectVal(taken)
	}
	return e.Value(variables)
}

// A condition is a test that each instance must pass, and what to say if one does not.
type condition struct {
	test    *expression
	message *expression // may be nil
	passed  *memo
}

func (c condition) check(change *tfplan.Change) error {
	key, keyed := c.test.inputs(change)
	if keyed && c.passed.has(key) {
		return nil
	}
	err := c.judge(change)
	if keyed && err == nil {
		c.passed.add(key)
	}
	return err
}

func (c condition) judge(change *tfplan.Change) error {
	result, diags := c.test.evaluate(change, inClear)
	verdict, notBool := convert.Convert(result, cty.Bool)
	var failure error
	switch {
	case diags.HasErrors():
		failure = fmt.Errorf("cannot evaluate %s: %s", c.test.text, c.describe(diags[0], change))
	case notBool != nil:
		failure = fmt.Errorf("%s is a %s, want true or false", c.test.text, result.Type().FriendlyName())
	case !verdict.IsKnown():
		failure = fmt.Errorf("cannot tell whether %s: %w", c.test.text, c.whyUnknown(change))
	case verdict.RawEquals(cty.True):
		return nil
	default:
		return errors.New(cmp.Or(c.say(change), "fails "+c.test.text) + c.values(change))
	}
	if message := c.say(change); message != "" {
		return fmt.Errorf("%w%s\n    %s", failure, c.values(change), message)
	}
	return fmt.Errorf("%w%s", failure, c.values(change))
}

// describe leaves out the detail of an error if it could quote what was made from a secret.
func (c condition) describe(d *hcl.Diagnostic, change *tfplan.Change) string {
	if slices.ContainsFunc(c.test.reads, func(r read) bool { return r.value(change).IsMasked() }) {
		return d.Summary
	}
	detail, _, _ := strings.Cut(d.Detail, "\n")
	return detail
}

func (c condition) whyUnknown(change *tfplan.Change) error {
	for _, r := range c.test.reads {
		if v := r.value(change); v.Kind() != tfplan.Absent && v.Err() != nil {
			return v.Err()
		}
	}
	return errors.New("a function was given null")
}

// say returns the error message, made from values as they are printed, or as it is written if that fails.
func (c condition) say(change *tfplan.Change) string {
	if c.message == nil {
		return ""
	}
	result, diags := c.message.evaluate(change, asPrinted)
	text, err := convert.Convert(result, cty.String)
	if diags.HasErrors() || err != nil || !text.IsKnown() || text.IsNull() {
		return strings.Trim(c.message.text, `"`)
	}
	return strings.TrimSpace(text.AsString())
}

// values shows what the test read, in indented lines.
func (c condition) values(change *tfplan.Change) string {
	const most = 300
	var lines strings.Builder
	for _, r := range c.test.reads {
		switch v := r.value(change); {
		case len(r.path) == 0:
		case v.Kind() == tfplan.Absent:
			fmt.Fprintf(&lines, "\n    %s is absent: %v", r, v.Err())
		default:
			fmt.Fprintf(&lines, "\n    %s = %s", r, console.Cut(v.String(), most))
		}
	}
	return lines.String()
}
