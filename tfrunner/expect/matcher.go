package expect

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Matcher is a condition on a value, which [Attr] and [Output] take in place of
// an exact value. An absent, unknown or made-up value passes none.
type Matcher struct {
	want   string // completes "want …"
	quotes bool   // want holds text to compare with, which may be secret
	test   func(tfplan.Value) (bool, error)
	err    error // a fault in making the matcher
}

// That matches a value that decodes to a T (see [tfplan.As]) and satisfies ok.
// The description completes the "want …" of a failure.
func That[T any](description string, ok func(T) bool) Matcher {
	return Matcher{want: description, test: func(v tfplan.Value) (bool, error) {
		decoded, err := tfplan.As[T](v)
		return err == nil && ok(decoded), err
	}}
}

// Not matches a known value that want, a value or a Matcher, does not.
func Not(want any) Matcher {
	inner := matcherOf(want)
	m := inner
	m.want = "not " + inner.want
	m.test = func(v tfplan.Value) (bool, error) {
		ok, err := inner.test(v)
		return !ok, err
	}
	return m
}

// Matches matches a string in which the regular expression finds a match.
func Matches(expr string) Matcher {
	re, err := regexp.Compile(expr)
	m := That("a match of /"+expr+"/", re.MatchString)
	m.quotes, m.err = true, err
	return m
}

// Contains matches a list or set with an element that matches want, a value or
// a Matcher. If want is a string, it also matches a string that holds it.
func Contains(want any) Matcher {
	inner := matcherOf(want)
	m := inner
	m.want = "one that contains " + inner.want
	m.test = func(v tfplan.Value) (bool, error) {
		if part, ok := want.(string); ok && v.Kind() == tfplan.String {
			text, err := tfplan.As[string](v)
			return strings.Contains(text, part), err
		}
		if v.Kind() != tfplan.List || v.IsMadeUp() {
			return false, cmp.Or(v.Err(), errors.New("it is not a list"))
		}
		// An element that cannot be judged matters only if no other matches.
		var undecided error
		found := slices.ContainsFunc(v.Elements(), func(element tfplan.Value) bool {
			ok, err := inner.test(element)
			undecided = cmp.Or(undecided, err)
			return ok && err == nil
		})
		if found {
			return true, nil
		}
		return false, undecided
	}
	return m
}

func matcherOf(want any) Matcher {
	if m, ok := want.(Matcher); ok {
		if m.test == nil && m.err == nil {
			m.err = errors.New("the zero Matcher matches nothing")
		}
		return m
	}
	if reflect.ValueOf(want).Kind() == reflect.Func {
		return Matcher{err: errors.New("cannot compare a value with a function; wrap it in expect.That")}
	}
	value, err := tfplan.ValueOf(want)
	if err = cmp.Or(err, value.AllowMadeUp().Err()); err != nil {
		return Matcher{err: fmt.Errorf("cannot compare with the wanted %T: %w", want, err)}
	}
	return Matcher{want: value.String(), quotes: true, test: func(v tfplan.Value) (bool, error) { return equal(v, value) }}
}

// equal refuses to compare values of different kinds, or Not("22") would pass
// for the number 22.
func equal(got, want tfplan.Value) (bool, error) {
	if got.Kind() == tfplan.String && (want.Kind() == tfplan.List || want.Kind() == tfplan.Object) {
		got = got.JSON()
	}
	err := cmp.Or(got.Err(), want.Err())
	if errors.Is(err, tfplan.ErrMocked) && got.Equal(want) && onlyIdentifiers(got) && onlyIdentifiers(want) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if got.Kind() != want.Kind() && got.Kind() != tfplan.Null && want.Kind() != tfplan.Null {
		return false, fmt.Errorf("cannot compare %s with %s", got.Kind(), want.Kind())
	}
	return got.Equal(want), nil
}

func isUnknown() Matcher {
	return Matcher{want: "unknown", test: func(v tfplan.Value) (bool, error) {
		return v.Kind() == tfplan.Unknown, absence(v)
	}}
}

func isSensitive() Matcher {
	return Matcher{want: "it marked sensitive", test: func(v tfplan.Value) (bool, error) {
		return v.IsSensitive(), absence(v)
	}}
}

func isAbsent() Matcher {
	return Matcher{want: "it absent", test: func(v tfplan.Value) (bool, error) {
		if v.Kind() == tfplan.Absent && errors.Is(v.Err(), tfplan.ErrMocked) {
			return false, v.Err()
		}
		return v.Kind() == tfplan.Absent, nil
	}}
}

func hasParts() Matcher {
	return Matcher{want: "a list or an object", test: func(v tfplan.Value) (bool, error) {
		if v.Kind() == tfplan.String {
			v = v.JSON()
			return v.Kind() == tfplan.List || v.Kind() == tfplan.Object, nil
		}
		return v.Kind() == tfplan.List || v.Kind() == tfplan.Object || v.Kind() == tfplan.Unknown, absence(v)
	}}
}

func absence(v tfplan.Value) error {
	if v.Kind() == tfplan.Absent {
		return v.Err()
	}
	return nil
}
