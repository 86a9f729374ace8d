package report

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// This file holds what several formats say alike. Its text is masked, but not yet escaped.

const (
	headingOutputs    = "Outputs"
	headingDrift      = "Changed outside Terraform"
	headingMoves      = "Moved blocks would keep these objects"
	headingChecks     = "Checks"
	headingConditions = "Conditions in the configuration"
)

func (r *Report) title() string { return cmp.Or(r.Plan.Mask(r.Title), "Plan") }

// caveat returns why the plan does not tell the whole story, or "".
func (r *Report) caveat() string {
	switch {
	case r.Plan.Errored:
		return "Planning failed, so this plan is partial and cannot be applied."
	case r.Plan.Incomplete:
		return "This plan is incomplete: it is targeted, only refreshes, or defers changes to a later plan."
	}
	return ""
}

// A verdict is a [Result], or the outcome of a condition in the configuration.
type verdict struct {
	Name    string        `json:"name"`
	Status  tfplan.Status `json:"status"`
	Message string        `json:"message,omitempty"`
}

func (v verdict) failed() bool {
	return v.Status != tfplan.StatusPass && v.Status != tfplan.StatusUnknown
}

func (r *Report) checks() []verdict {
	var verdicts []verdict
	for _, result := range r.results() {
		v := verdict{Name: r.Plan.Mask(result.Name), Status: tfplan.StatusPass}
		if result.Err != nil {
			v.Status, v.Message = tfplan.StatusFail, r.Plan.Mask(result.Err.Error())
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func (r *Report) conditions() []verdict {
	var verdicts []verdict
	for _, result := range r.Plan.CheckResults() {
		verdicts = append(verdicts, verdict{result.Address, result.Status, strings.Join(result.Problems, "\n")})
	}
	return verdicts
}

func failures(verdicts []verdict) []verdict {
	var failed []verdict
	for _, v := range verdicts {
		if v.failed() {
			failed = append(failed, v)
		}
	}
	return failed
}

// describe splits the line of a change: "aws_instance.web" and "replace (forced by ami)".
func describe(c *tfplan.Change) (name, what string) {
	name = c.Name()
	return name, strings.TrimPrefix(c.String(), name+": ")
}

// alters reports whether a change has attributes on both sides to compare.
func alters(c *tfplan.Change) bool {
	return c.Before.Kind() == tfplan.Object && c.After.Kind() == tfplan.Object
}

// outputDifference gives an output's change the form of an attribute's.
func outputDifference(o tfplan.OutputChange) tfplan.Difference {
	d := tfplan.Difference{Path: o.Name, Before: o.Before, After: o.After}
	switch o.Action {
	case tfplan.Create:
		d.Before = tfplan.Value{}
	case tfplan.Delete:
		d.After = tfplan.Value{}
	}
	return d
}

// differenceLine returns what happens to an attribute, and one line that is fit to print.
func differenceLine(d tfplan.Difference) (tfplan.Action, string) {
	const maxColumns = 160
	action, text := tfplan.Update, ""
	switch {
	case d.Before.Kind() == tfplan.Absent:
		action, text = tfplan.Create, console.Cut(d.After.String(), maxColumns)
	case d.After.Kind() == tfplan.Absent:
		action, text = tfplan.Delete, console.Cut(d.Before.String(), maxColumns)
	default:
		before, after := fromFirstDifference(d.Before.String(), d.After.String(), maxColumns)
		text = console.Cut(before, maxColumns) + " → " + console.Cut(after, maxColumns)
	}
	if d.ForcesReplacement {
		text += " (forces replacement)"
	}
	return action, console.Line(d.Path + " = " + text)
}

// fromFirstDifference drops the common start of two long texts, so that cutting them keeps what differs.
func fromFirstDifference(a, b string, long int) (string, string) {
	const context = 24
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if max(len(a), len(b)) <= long || common <= 2*context {
		return a, b
	}
	start := common - context
	for !utf8.RuneStart(a[start]) {
		start++
	}
	return "…" + a[start:], "…" + b[start:]
}
