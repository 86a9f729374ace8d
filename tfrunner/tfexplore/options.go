package tfexplore

import (
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// DefaultCases is the number of inputs that are tried unless [Options.Cases] says otherwise.
const DefaultCases = 100

// Options adjust an exploration. The zero value is fit for use.
type Options struct {
	// Cases is the number of inputs to try, the base included. Shrinking plans more.
	Cases int
	// Seed picks the inputs. The same seed, module and options give the same run.
	Seed uint64

	// Pin names variables that keep their values from the base input.
	Pin []string
	// Values lists the values to try for a variable, in place of generated ones. They are read as tfvars.Values are.
	Values map[string][]any

	// Checks must pass on every plan. One that should pass when its resource is switched off needs
	// expect.Selection.Optional. They are called one at a time.
	Checks []tfplan.Check
	// Rules must pass on every plan in which they match something, and must match in some plan.
	Rules *rules.Gate

	// Baseline names a file of accepted findings, which fail nothing. Their inputs are tried first.
	Baseline string
	// Update writes that file, with every finding that holds.
	Update bool

	// OnProgress is called after each case, and with each message.
	OnProgress func(Progress)
}

// Progress says how far an exploration is.
type Progress struct {
	Cases, Findings int
	// Message is a line that should be shown, or "". It tells of a new finding.
	Message string
}
