package tftest

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A VarCase is one input for [ValidateVars], and what the module should make of it.
type VarCase struct {
	// Name tells the case from the others in a failure. The default is its position, from 1.
	Name string
	// Vars is laid over the Vars of the Config.
	Vars tfvars.Source
	// Rejected is part of an error that the input must cause, matched as [Failure.Text] is.
	// If it is empty, the input must be accepted.
	Rejected string
}

// ValidateVars fails the test for each case that the module's types and validation blocks do not judge as
// expected. One Terraform process runs them all, with no provider; see [tfrunner.ValidateVars].
func ValidateVars(t testing.TB, cfg tfrunner.Config, cases []VarCase) {
	t.Helper()
	if len(cases) == 0 {
		t.Fatal("there are no cases to validate")
	}
	inputs := make([]tfvars.Source, len(cases))
	for i, c := range cases {
		inputs[i] = c.Vars
	}
	verdicts, err := tfrunner.ValidateVars(t.Context(), cfg, inputs...)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		if err := c.check(verdicts[i]); err != nil {
			t.Errorf("case %s: %v", cmp.Or(c.Name, fmt.Sprint(i+1)), err)
		}
	}
}

func (c VarCase) check(got tfrunner.Verdict) error {
	if c.Rejected == "" {
		if got.Accepted() {
			return nil
		}
		return fmt.Errorf("want it accepted, but it was %v", got)
	}
	matches, err := Failure{Text: c.Rejected}.matcher()
	if err == nil && !slices.ContainsFunc(got.Errors, matches) {
		err = fmt.Errorf("want it rejected with %q, but it was %v", c.Rejected, got)
	}
	return err
}
