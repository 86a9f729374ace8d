package tftest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Failure describes an error that a test expects. Every field that is set must match, and one must be set.
type Failure struct {
	// Text is part of the summary or the detail. Runs of white space count as one space.
	Text string
	// Address is that of the resource, data source, output or check; or a pattern, as in package expect.
	Address string
	// Variable is the name of an input variable, in whichever module.
	Variable string
}

// PlanFails plans, and stops the test unless that fails with each of the given errors and no other.
// It returns the errors.
func (s *Sandbox) PlanFails(want ...Failure) []tfrunner.Diagnostic {
	s.t.Helper()
	_, err := s.runner.Plan(s.ctx)
	return s.expectFailure("plan", err, want)
}

// ApplyFails is [Sandbox.PlanFails] for an apply. The plan must succeed.
// What the apply did create stays in the state, and is destroyed as usual.
func (s *Sandbox) ApplyFails(want ...Failure) []tfrunner.Diagnostic {
	s.t.Helper()
	planned := false
	_, err := s.deploy([]tfplan.Check{func(*tfplan.Plan) error {
		planned = true
		return nil
	}})
	if !planned {
		s.must(err)
	}
	return s.expectFailure("apply", err, want)
}

func (s *Sandbox) expectFailure(command string, err error, want []Failure) []tfrunner.Diagnostic {
	s.t.Helper()
	if err == nil {
		s.t.Fatalf("%s succeeded, want it to fail with %v", command, want)
	} else if len(want) == 0 {
		s.t.Fatalf("say which errors the %s should fail with; it gave: %v", command, err)
	}
	failed, ok := errors.AsType[*tfrunner.Error](err)
	if !ok || failed.Output != "" || s.ctx.Err() != nil {
		s.must(err)
	}
	got := slices.DeleteFunc(slices.Clone(failed.Diagnostics), func(d tfrunner.Diagnostic) bool {
		return d.Severity != tfrunner.SeverityError
	})
	s.must(compare(got, want))
	s.t.Logf("%s failed as expected", command)
	return got
}

// compare fails for each wanted error that is missing, and each error that is not wanted.
func compare(got []tfrunner.Diagnostic, want []Failure) error {
	var faults []error
	wanted := make([]bool, len(got))
	for _, f := range want {
		matches, err := f.matcher()
		if err != nil {
			return err
		}
		for i, d := range got {
			wanted[i] = wanted[i] || matches(d)
		}
		if !slices.ContainsFunc(got, matches) {
			faults = append(faults, fmt.Errorf("no error has %v", f))
		}
	}
	for i, d := range got {
		if !wanted[i] {
			faults = append(faults, fmt.Errorf("unexpected error: %v", d))
		}
	}
	return errors.Join(faults...)
}

func (f Failure) matcher() (func(tfrunner.Diagnostic) bool, error) {
	text := squeeze(f.Text)
	if text+f.Address+f.Variable == "" {
		return nil, errors.New("an empty Failure would match any error; set Text, Address or Variable")
	}
	return func(d tfrunner.Diagnostic) bool {
		return strings.Contains(squeeze(d.Summary+": "+d.Detail), text) &&
			(f.Address == "" || covers(f.Address, d.Address)) &&
			(f.Variable == "" || strings.TrimPrefix(f.Variable, "var.") == d.Variable)
	}, nil
}

// covers reports whether address is want, or fits it as a pattern.
func covers(want, address string) bool {
	pattern, badPattern := tfaddr.ParsePattern(want)
	parsed, badAddress := tfaddr.Parse(address)
	return want == address || badPattern == nil && badAddress == nil && pattern.Match(parsed)
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// String lists the fields that are set.
func (f Failure) String() string {
	var parts []string
	for _, field := range [][2]string{{"text", f.Text}, {"address", f.Address}, {"variable", f.Variable}} {
		if field[1] != "" {
			parts = append(parts, fmt.Sprintf("%s %q", field[0], field[1]))
		}
	}
	return strings.Join(parts, " and ")
}
