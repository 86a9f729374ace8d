package tfexplore

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Result is what an exploration found. As JSON it is what `tfrunner explore -json` prints.
type Result struct {
	Seed uint64 `json:"seed"`
	// Cases is the number of inputs tried. It is below the number asked for if the module has no more.
	Cases int `json:"cases"`
	// Rejected counts the cases that the module's own conditions turned down, and Noise those that failed
	// only over a made-up value. Most inputs that a validation would reject never become cases.
	Rejected int `json:"rejected"`
	Noise    int `json:"noise"`
	// Plans counts those of shrinking too.
	Plans int `json:"plans"`

	// Base holds the values that were made up for the base input, since required variables had none.
	Base tfvars.Values `json:"base,omitempty"`

	// Findings are failures of the module's own expressions, of checks and of rules, but for those that are accepted.
	Findings []Finding `json:"failures"`
	// Advice holds the failures that are a caller's mistake, what a provider rejects, once for each of its constraints,
	// and the rules that only warn.
	Advice []Finding `json:"advice,omitempty"`
	// Noises tells where the cases that count as Noise failed.
	Noises []Noise `json:"noises,omitempty"`
	// Untried says why some unknown or sensitive inputs were not tried, if so.
	Untried string `json:"untried,omitempty"`

	// Accepted holds the entries of the baseline that still fail, and Gone those that no longer do.
	Accepted []Entry `json:"accepted,omitempty"`
	Gone     []Entry `json:"gone,omitempty"`
}

// A Noise is a place where plans failed over a value that was made up.
type Noise struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Summary string `json:"summary"`
	Cases   int    `json:"cases"`
}

// A Finding is one cause of failure, with the smallest input that was found for it. Secrets in it are masked.
type Finding struct {
	// ID names the block, the attribute and the kind of failure, so it stays the same when lines move.
	ID      string `json:"id"`
	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`
	Address string `json:"address,omitempty"`
	File    string `json:"file"` // relative to the root module; "" if the failure has no place
	Line    int    `json:"line"`
	// Also lists other places, as file:line, that fail in the same way and seem to have the same cause.
	Also []string `json:"also,omitempty"`

	// Vars holds the variables that differ from the base input. Laid over that, it repeats the failure.
	// A value that is or holds a secret has the string "(sensitive)" in its place.
	Vars tfvars.Values `json:"vars"`
	// Shrunk is false if shrinking was cut short, so that a smaller input may fail too.
	Shrunk bool `json:"shrunk"`
	// Argument is set if only a calling module can cause the failure. It is that module's argument for one
	// variable, in which terraform_data.later.output stands for a string that is not known until apply.
	Argument string `json:"argument,omitempty"`
	// Misuse is set on advice about a failed expression. It says why the module may not be at fault.
	Misuse string `json:"misuse,omitempty"`

	advice     bool
	caller     string
	mockAdvice string // a part of Detail
}

// String sums up the result in a line.
func (r *Result) String() string {
	text := fmt.Sprintf("%s in %s (seed %d", console.Count(len(r.Findings), "finding"), console.Count(r.Cases, "case"), r.Seed)
	if len(r.Accepted) > 0 {
		text += fmt.Sprintf("; %d accepted", len(r.Accepted))
	}
	if r.Rejected > 0 {
		text += fmt.Sprintf("; the module rejected %d", r.Rejected)
	}
	if r.Noise > 0 {
		text += fmt.Sprintf("; %d failed only over made-up values", r.Noise)
	}
	return text + ")"
}

// VarFile returns Vars as a .tfvars file.
func (f Finding) VarFile() string {
	text, _ := f.Vars.Render(tfvars.HCL) // they are plain values
	return string(text)
}

// WriteCaller writes to dir a root module that repeats a finding with an Argument, given the explored module's directory.
// It takes the secrets of the base input as variables of the same names.
func (f Finding) WriteCaller(dir, module string) error {
	_, err := writeCaller(dir, module, f.caller)
	return err
}

func (f Finding) place() string { return fmt.Sprintf("%s:%d", f.File, f.Line) }

func (f Finding) heading() string {
	if f.File == "" {
		return console.Line(f.Summary)
	}
	return console.Line(f.place() + ": " + f.Summary)
}

// String gives the place and the summary, and below them the detail and the variables.
func (f Finding) String() string {
	lines := []string{f.heading()}
	if f.Address != "" && !strings.HasPrefix(f.Detail, f.Address) {
		lines = append(lines, "In "+f.Address+".")
	}
	lines = append(lines, slices.DeleteFunc(strings.Split(f.Detail, "\n"), func(line string) bool { return line == "" })...)
	if len(f.Also) > 0 {
		lines = append(lines, "Also at "+strings.Join(f.Also, ", ")+".")
	}
	if f.Misuse != "" {
		lines = append(lines, "This is only advice, since "+f.Misuse+".")
	}
	vars := f.VarFile()
	switch name, _, probed := strings.Cut(f.Argument, " = "); {
	case probed:
		others := maps.Clone(f.Vars)
		delete(others, name)
		vars = Finding{Vars: others}.VarFile() + f.Argument
		lines = append(lines, "It fails when a caller gives, over the base:")
	case len(f.Vars) == 0:
		lines = append(lines, "The base input fails this way.")
	case f.Shrunk:
		lines = append(lines, "The smallest input that fails, over the base:")
	default:
		lines = append(lines, "An input that fails, over the base (shrinking was cut short):")
	}
	for line := range strings.Lines(vars) {
		lines = append(lines, "  "+strings.TrimSuffix(line, "\n"))
	}
	return console.Lines(strings.Join(lines, "\n  "))
}
