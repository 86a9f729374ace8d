package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Load reads rule files. The error lists every mistake in them, with its file and line.
// Each file must hold a rule, and no two rules may have the same name.
func Load(paths ...string) (Set, error) {
	var r reader
	for _, path := range paths {
		data, err := source.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("read the rules: %w", err)
		}
		r.readFile(path, data)
	}
	return r.result()
}

// Parse is [Load] for the text of one file, such as an embedded one. Errors call it by name.
func Parse(name string, text []byte) (Set, error) {
	var r reader
	r.readFile(name, text)
	return r.result()
}

var (
	fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "rule", LabelNames: []string{"name"}}}}
	ruleSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{
		{Name: "resources", Required: true}, {Name: "except"}, {Name: "optional"}, {Name: "level"}, {Name: "at_most"},
		{Name: "deny"}, {Name: "condition"}, {Name: "needed_by"}, {Name: "error_message"},
	}}
	actions = []string{"create", "update", "replace", "delete", "forget", "move", "import", "read", "invoke"}
)

// A reader collects rules, and the mistakes in them.
type reader struct {
	rules    Set
	declared map[string]hcl.Range // by the rule's name
	mistakes []error
}

func (r *reader) result() (Set, error) {
	if err := errors.Join(r.mistakes...); err != nil {
		return nil, err
	}
	return r.rules, nil
}

func (r *reader) reject(at hcl.Range, format string, args ...any) {
	r.mistakes = append(r.mistakes, fmt.Errorf("%s:%d: %s", at.Filename, at.Start.Line, fmt.Sprintf(format, args...)))
}

// accept rejects each error among diags, and reports whether there was none.
func (r *reader) accept(diags hcl.Diagnostics) bool {
	for _, d := range diags {
		if d.Severity == hcl.DiagError && d.Subject != nil {
			r.reject(*d.Subject, "%s: %s", d.Summary, d.Detail)
		} else if d.Severity == hcl.DiagError {
			r.mistakes = append(r.mistakes, d)
		}
	}
	return !diags.HasErrors()
}

func (r *reader) readFile(name string, text []byte) {
	file, diags := source.Parse(name, text)
	if !r.accept(diags) {
		return
	}
	content, diags := file.Body.Content(fileSchema)
	if r.accept(diags) && len(content.Blocks) == 0 {
		r.mistakes = append(r.mistakes, fmt.Errorf("%s: the file has no rule, so it would let every plan through", name))
	}
	if r.declared == nil {
		r.declared = map[string]hcl.Range{}
	}
	for _, block := range content.Blocks {
		name := block.Labels[0]
		if first, taken := r.declared[name]; taken {
			r.reject(block.DefRange, "there is already a rule %q, at %s:%d", name, first.Filename, first.Start.Line)
		} else if strings.TrimSpace(name) == "" {
			r.reject(block.DefRange, "the rule's name is empty")
		}
		r.declared[name] = block.DefRange
		if body, diags := block.Body.Content(ruleSchema); r.accept(diags) {
			r.readRule(block, body.Attributes, text)
		}
	}
}

func (r *reader) readRule(block *hcl.Block, attrs hcl.Attributes, text []byte) {
	rule := Rule{Name: block.Labels[0]}
	r.decode(attrs["optional"], cty.Bool, "true or false", &rule.Optional)
	if attr, level := attrs["level"], ""; r.decode(attr, cty.String, `"error" or "warn"`, &level) {
		if rule.Warn = level == "warn"; !rule.Warn && level != "error" {
			r.reject(attr.Range, `level must be "error" or "warn"`)
		}
	}

	var selection expect.Selection
	if patterns := r.list(attrs["resources"], checkPattern); len(patterns) > 0 {
		selection = expect.Resources(patterns[0], patterns[1:]...).Except(r.list(attrs["except"], checkPattern)...)
	}
	if attr, most := attrs["at_most"], 0; r.decode(attr, cty.Number, "a whole number", &most) {
		if selection = selection.AtMost(most); most < 0 {
			r.reject(attr.Range, "at_most is negative")
		} else if attrs["needed_by"] != nil {
			r.reject(attr.Range, "at_most counts what deny or condition finds; give needed_by a rule of its own")
		}
	}

	var checks []tfplan.Check
	var denied []tfplan.Action
	for _, action := range r.list(attrs["deny"], checkAction) {
		denied = append(denied, tfplan.Action(action))
	}
	if denied != nil {
		checks = append(checks, selection.Deny(denied[0], denied[1:]...))
	}
	if attr, user := attrs["needed_by"], ""; r.decode(attr, cty.String, "one pattern, in quotes", &user) {
		if err := checkPattern(user); err != nil {
			r.reject(attr.Range, "needed_by: %v", err)
		}
		checks = append(checks, selection.NeededBy(user))
	}

	var message string
	switch {
	case attrs["condition"] != nil:
		c := condition{test: r.expression(attrs["condition"], text), message: r.expression(attrs["error_message"], text), passed: new(memo)}
		if c.test.readsBefore() {
			selection = selection.Existing()
		}
		checks = append(checks, selection.Each(c.check))
	case attrs["deny"] == nil && attrs["needed_by"] == nil:
		r.reject(block.DefRange, "rule %q checks nothing: give it deny, condition or needed_by", rule.Name)
	default:
		r.decode(attrs["error_message"], cty.String, "plain text, since the rule has no condition", &message)
	}
	rule.Check = allOf(checks, message)
	r.rules = append(r.rules, rule)
}

// allOf joins the checks of one selection, and ends their failures with the message.
func allOf(checks []tfplan.Check, message string) tfplan.Check {
	return func(p *tfplan.Plan) error {
		var failed []error
		for _, check := range checks {
			switch err := check(p); {
			case errors.Is(err, tfplan.ErrNoMatch) || errors.Is(err, tfplan.ErrErrored):
				return err // the others would say the same
			case err != nil:
				failed = append(failed, err)
			}
		}
		if failed != nil && message != "" {
			failed = append(failed, errors.New(strings.TrimSpace(message)))
		}
		return errors.Join(failed...)
	}
}

// decode stores the constant value of an argument in target, and reports whether it is set and has the type.
func (r *reader) decode(attr *hcl.Attribute, typ cty.Type, want string, target any) bool {
	if attr == nil {
		return false
	}
	value, diags := attr.Expr.Value(nil)
	value, err := convert.Convert(value, typ)
	if diags.HasErrors() || err != nil || value.IsNull() || gocty.FromCtyValue(value, target) != nil {
		r.reject(attr.Range, "%s must be %s", attr.Name, want)
		return false
	}
	return true
}

// list reads a list of strings. Only that of exceptions may be empty.
func (r *reader) list(attr *hcl.Attribute, check func(string) error) []string {
	var items []string
	if r.decode(attr, cty.List(cty.String), `a list of quoted strings, as in ["…"]`, &items) && len(items) == 0 && attr.Name != "except" {
		r.reject(attr.Range, "%s is empty", attr.Name)
	}
	for _, item := range items {
		if err := check(item); err != nil {
			r.reject(attr.Range, "%s: %v", attr.Name, err)
		}
	}
	return items
}

func checkPattern(text string) error {
	_, err := tfaddr.ParsePattern(text)
	return err
}

func checkAction(name string) error {
	switch hint := suggest.Hint(name, actions); {
	case slices.Contains(actions, name):
		return nil
	case name == "destroy":
		return errors.New(`"destroy" is not an action; write "delete", "replace"`)
	case hint != "":
		return fmt.Errorf("%q is not an action%s", name, hint)
	default:
		return fmt.Errorf("%q is not an action; they are %s", name, strings.Join(actions, ", "))
	}
}
