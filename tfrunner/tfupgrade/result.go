package tfupgrade

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Verdict is the kind of version number that a release needs.
type Verdict string

// The verdicts.
const (
	Patch      Verdict = "patch"       // no caller sees a change
	Minor      Verdict = "minor"       // something is added, or changes in place
	Major      Verdict = "major"       // a caller breaks
	CannotTell Verdict = "cannot tell" // no break was found, but there is a doubt
)

// A Result is what became of the callers of one module. Secrets in it are masked.
type Result struct {
	Module  string  `json:"module"` // its directory
	From    string  `json:"from"`   // the old release
	Seed    uint64  `json:"seed"`
	Verdict Verdict `json:"verdict"`
	Allowed Verdict `json:"allowed"` // the highest verdict that passes

	Breaks     []Finding `json:"breaks"`     // any of these makes the release major
	Doubts     []Finding `json:"doubts"`     // what could not be shown to be safe
	Violations []Finding `json:"violations"` // of the rules
	Warnings   []Finding `json:"warnings"`   // of the rules that only warn
	Changes    []Finding `json:"changes"`    // what breaks nobody

	Callers []Caller `json:"callers"` // those that the verdict rests on
	Skipped []Caller `json:"skipped"` // those that fail on the old release too, one for each error
}

// Generated is the name of a caller whose input was generated.
const Generated = "a generated input"

// A Caller is one use of the module.
type Caller struct {
	// Name is "the defaults", [Generated], or the directory of an example.
	Name string `json:"name"`
	// Vars holds what it sets over Config.Vars.
	Vars tfvars.Values `json:"vars"`
	// Error is why it fails on the old release.
	Error string `json:"error,omitempty"`
}

// The kinds of finding.
const (
	kindDeleted    = "deleted"
	kindReplaced   = "replaced"
	kindUpdated    = "updated"
	kindAdded      = "added"
	kindForgotten  = "forgotten" // an object leaves the state, and stays alive
	kindFails      = "fails"     // an input no longer plans
	kindVariable   = "variable"
	kindOutput     = "output"
	kindConstraint = "constraint" // on the version of Terraform or of a provider
	kindUntested   = "untested"   // no caller showed what a change does
	kindRule       = "rule"
)

// A Finding is one cause. Its addresses are as the module writes them.
type Finding struct {
	// Kind is deleted, replaced, updated, added, forgotten, fails, variable, output, constraint, untested or rule.
	Kind    string `json:"kind"`
	Subject string `json:"subject"` // such as aws_s3_bucket.logs, var.name or output.id
	Summary string `json:"summary"` // what happens to it
	// Details has a line for each argument that changes, or the lines of a message.
	Details []string `json:"details"`
	// Objects lists the instances that it happens to, and Follows those that are replaced or deleted as a result.
	Objects []string `json:"objects"`
	Follows []string `json:"follows"`
	// Moves holds the blocks that would save the objects, to add to the module.
	Moves []tfplan.MovedBlock `json:"moves"`
	// Caller is the smallest that shows it. It is nil for what the declarations alone show.
	Caller *Caller `json:"caller,omitempty"`
}

// Err returns nil if the release passes: its verdict is known and allowed, and it breaks no rule.
func (r *Result) Err() error {
	if len(r.Violations) > 0 || r.Verdict == CannotTell || r.Verdict == Major && r.Allowed != Major || r.Verdict == Minor && r.Allowed == Patch {
		return errors.New(r.String())
	}
	return nil
}

// String sums up the result in a line.
func (r *Result) String() string {
	parts := []string{}
	for _, list := range []struct {
		noun     string
		findings []Finding
	}{{"break", r.Breaks}, {"doubt", r.Doubts}, {"broken rule", r.Violations}, {"warning", r.Warnings}, {"safe change", r.Changes}} {
		if len(list.findings) > 0 {
			parts = append(parts, console.Count(len(list.findings), list.noun))
		}
	}
	if len(parts) == 0 {
		parts = append(parts, "no change")
	}
	return console.Line(fmt.Sprintf("%s: %s since %s, in %s", r.Verdict, strings.Join(parts, ", "), r.From, console.Count(len(r.Callers), "caller")))
}

// String gives the subject and the summary, and below them all else.
func (f Finding) String() string {
	lines := slices.Concat([]string{f.Subject + " " + f.Summary}, f.Details)
	if len(f.Objects) > 0 && !slices.Equal(f.Objects, []string{f.Subject}) {
		lines = append(lines, "Objects: "+strings.Join(f.Objects, ", "))
	}
	if len(f.Follows) > 0 {
		lines = append(lines, "Destroyed as a result: "+strings.Join(f.Follows, ", "))
	}
	block := func(heading, text string) {
		lines = append(lines, heading)
		for line := range strings.Lines(text) {
			lines = append(lines, strings.TrimRight("  "+line, " \n"))
		}
	}
	if f.Caller != nil && len(f.Caller.Vars) > 0 {
		text, _ := f.Caller.Vars.Render(tfvars.HCL) // they are plain values
		block("Caller: "+f.Caller.Name+", with", string(text))
	} else if f.Caller != nil {
		lines = append(lines, "Caller: "+f.Caller.Name)
	}
	if len(f.Moves) > 0 {
		block("To keep the objects, add to the module:", tfplan.Suggestion{Moves: f.Moves}.HCL())
	}
	for i, line := range lines {
		lines[i] = console.Line(line)
	}
	return strings.Join(lines, "\n  ")
}

// String gives the caller on one line, with the names of the variables that it sets.
func (c Caller) String() string {
	text := c.Name
	if len(c.Vars) > 0 {
		text += " (" + console.Cut(strings.Join(sortedKeys(c.Vars), ", "), 100) + ")"
	}
	if c.Error != "" {
		text += ": " + c.Error
	}
	return console.Line(text)
}
