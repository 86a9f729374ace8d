package expect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Attr checks the attribute at path, such as "tags.env" (see [tfplan.Value.At]),
// in every instance that matches pattern, as it will be after apply.
//
// want is a [Matcher], or a Go value that is compared as JSON: nil is null,
// numbers are exact, and a map, struct or slice also matches a string that holds
// it as JSON.
func Attr(pattern, path string, want any) tfplan.Check { return attr(pattern, path, matcherOf(want)) }

// Unknown checks that the attribute at path is not known until apply.
func Unknown(pattern, path string) tfplan.Check { return attr(pattern, path, isUnknown()) }

// Sensitive checks that Terraform marks the attribute at path as sensitive.
func Sensitive(pattern, path string) tfplan.Check { return attr(pattern, path, isSensitive()) }

// NoAttr checks that the last step of path finds nothing, as for a tag that is
// not set. The steps before it must lead somewhere, if only to null, so that a
// misspelt one fails. An attribute of the resource itself is null when it is not
// set: check that with [Attr] and nil.
func NoAttr(pattern, path string) tfplan.Check {
	steps, err := tfaddr.ParsePath(path)
	switch {
	case err != nil:
		return failing(err)
	case slices.ContainsFunc(steps, tfaddr.Key.IsSplat):
		return failing(fmt.Errorf("path %#q: a check for absence takes no [*]", path))
	case len(steps) < 2:
		return failing(fmt.Errorf("path %#q: an attribute that is not set is null, not absent; use Attr with nil", path))
	}
	return func(p *tfplan.Plan) error {
		return Each(pattern, func(c *tfplan.Change) error { return nothingAt(p, c.After, steps) })(p)
	}
}

func nothingAt(p *tfplan.Plan, v tfplan.Value, path tfaddr.Path) error {
	last := len(path) - 1
	for i := range last {
		if v = v.Walk(path[i : i+1]); v.IsMadeUp() && v.Kind() != tfplan.String {
			return fmt.Errorf("%s: %w", path[:i+1], v.Err())
		} else if v.Kind() == tfplan.Null {
			return nil
		}
	}
	return cmp.Or(hasParts().check(p, path[:last].String(), v), isAbsent().check(p, path.String(), v.Walk(path[last:])))
}

// Output checks a root output, or a part of one such as "vpc.subnets[0]", as
// [Attr] checks an attribute.
func Output(path string, want any) tfplan.Check { return output(path, matcherOf(want)) }

// UnknownOutput checks that an output, or a part of one, is not known until apply.
func UnknownOutput(path string) tfplan.Check { return output(path, isUnknown()) }

// SensitiveOutput checks that an output is sensitive.
func SensitiveOutput(path string) tfplan.Check { return output(path, isSensitive()) }

func attr(pattern, path string, want Matcher) tfplan.Check {
	return want.at(path, func(check func(*tfplan.Change) error) tfplan.Check { return Each(pattern, check) })
}

// at returns a check of the attribute at path, in each instance that each visits.
func (m Matcher) at(path string, each func(func(*tfplan.Change) error) tfplan.Check) tfplan.Check {
	steps, err := tfaddr.ParsePath(path)
	if err != nil || m.err != nil {
		return failing(errors.Join(err, m.err))
	}
	return func(p *tfplan.Plan) error {
		return each(func(c *tfplan.Change) error { return m.check(p, path, c.After.Walk(steps)) })(p)
	}
}

func output(path string, want Matcher) tfplan.Check {
	steps, err := tfaddr.ParsePath(path)
	if err == nil && len(steps) == 0 {
		err = errors.New("the name of the output is empty")
	}
	if err != nil || want.err != nil {
		return failing(errors.Join(err, want.err))
	}
	name, _ := steps[0].Name()
	return guarded(func(p *tfplan.Plan) error {
		outputs := p.Outputs()
		value, ok := outputs[name]
		if !ok && name == "output" && len(steps) > 1 { // as failures print it
			return fmt.Errorf(`%s: name the output without "output."`, path)
		}
		if !ok {
			return fmt.Errorf("output.%s: no such output%s", steps[:1], suggest.Hint(name, slices.Collect(maps.Keys(outputs))))
		}
		return want.check(p, "output."+path, value.Walk(steps[1:]))
	})
}

func failing(err error) tfplan.Check { return guarded(func(*tfplan.Plan) error { return err }) }

// check returns the failure for a value that does not match.
func (m Matcher) check(p *tfplan.Plan, name string, got tfplan.Value) error {
	ok, err := m.test(got)
	if ok && err == nil {
		return nil
	}
	want := console.Cut(p.Mask(m.want), maxShown) // in this order, or half a secret would be left
	if m.quotes && got.IsMasked() {
		want = redact.Mark // a near miss gives a secret away
	}
	switch {
	case err == nil || errors.Is(err, tfplan.ErrUnknown):
		return &mismatch{fmt.Sprintf("%s = %s, want %s", name, brief(got), want), err}
	case errors.Is(err, tfplan.ErrMocked):
		return fmt.Errorf("%s, want %s: %w", name, want, err)
	case got.Kind() == tfplan.Absent:
		return fmt.Errorf("%s is absent, want %s: %w", name, want, err)
	default:
		return fmt.Errorf("%s = %s, want %s: %w", name, brief(got), want, err)
	}
}

// mismatch is a failure whose text says all that its cause would.
type mismatch struct {
	text  string
	cause error
}

func (e *mismatch) Error() string { return e.text }
func (e *mismatch) Unwrap() error { return e.cause }

// maxShown is how much of a value a message shows, in columns.
const maxShown = 500

// brief returns a value for a message.
func brief(v tfplan.Value) string { return console.Cut(v.String(), maxShown) }
