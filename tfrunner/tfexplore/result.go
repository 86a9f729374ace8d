package tfexplore

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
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

	Findings []Finding `json:"failures"`
}

// A Finding is one cause of failure, with the smallest input that was found for it. Secrets in it are masked.
type Finding struct {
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
}

// String sums up the result in a line.
func (r *Result) String() string {
	text := fmt.Sprintf("%s in %s (seed %d", console.Count(len(r.Findings), "finding"), console.Count(r.Cases, "case"), r.Seed)
	if r.Rejected > 0 {
		text += fmt.Sprintf("; the module rejected %d", r.Rejected)
	}
	if r.Noise > 0 {
		text += fmt.Sprintf("; %d failed only over made-up values", r.Noise)
	}
	return text + ")"
}

// gather joins each crowd of findings into its smallest. A crowd is three or more that have the same message and
// the same value for some variable, as when one switch breaks every resource.
func gather(findings []Finding) []Finding {
	const crowd = 3
	for {
		var largest []int
		sharing := map[[4]string][]int{}
		for i, f := range findings {
			for _, name := range slices.Sorted(maps.Keys(f.Vars)) {
				key := [4]string{f.Summary, withoutAdvice(f.Detail), name, fmt.Sprint(f.Vars[name])}
				if sharing[key] = append(sharing[key], i); len(sharing[key]) > len(largest) {
					largest = sharing[key]
				}
			}
		}
		if len(largest) < crowd {
			return findings
		}
		smallest := slices.MinFunc(largest, func(a, b int) int { return len(findings[a].Vars) - len(findings[b].Vars) })
		var rest []Finding
		for _, i := range largest {
			if i != smallest {
				findings[smallest].Also = slices.Concat(findings[smallest].Also, []string{findings[i].place()}, findings[i].Also)
			}
		}
		for i, f := range findings {
			if i == smallest || !slices.Contains(largest, i) {
				rest = append(rest, f)
			}
		}
		findings = rest
	}
}

// joinRepeats joins to a finding those in which a provider has the same complaint about the same variables and some
// more, as when a switch picks another copy of a resource. Terraform's own messages say too little for that.
func joinRepeats(findings []Finding) []Finding {
	repeats := func(f, first Finding) bool {
		return f.Summary == first.Summary && f.Detail == first.Detail && inputs.KindOf(f.Summary, "") != inputs.Evaluation &&
			len(first.Vars) > 0 && len(f.Vars) > len(first.Vars) &&
			!slices.ContainsFunc(slices.Collect(maps.Keys(first.Vars)), func(name string) bool { _, has := f.Vars[name]; return !has })
	}
	for i := len(findings) - 1; i >= 0; i-- {
		f := findings[i]
		if j := slices.IndexFunc(findings, func(first Finding) bool { return repeats(f, first) }); j >= 0 {
			findings[j].Also = slices.Concat(findings[j].Also, []string{f.place()}, f.Also)
			findings = slices.Delete(findings, i, i+1)
		}
	}
	return findings
}

// VarFile returns Vars as a .tfvars file.
func (f Finding) VarFile() string {
	text, _ := f.Vars.Render(tfvars.HCL) // they are plain values
	return string(text)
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
	switch {
	case len(f.Vars) == 0:
		lines = append(lines, "The base input fails this way.")
	case f.Shrunk:
		lines = append(lines, "The smallest input that fails, over the base:")
	default:
		lines = append(lines, "An input that fails, over the base (shrinking was cut short):")
	}
	for line := range strings.Lines(f.VarFile()) {
		lines = append(lines, "  "+strings.TrimSuffix(line, "\n"))
	}
	return console.Lines(strings.Join(lines, "\n  "))
}

// finding describes a fault and the input that has it.
func (e *explorer) finding(f fault, in inputs.Input, shrunk bool) Finding {
	return Finding{
		Summary: f.summary, Detail: strings.TrimSpace(f.detail), Address: f.address,
		File: filepath.ToSlash(f.file), Line: f.line, Vars: e.space.Shown(in, e.planner.basePlan.Mask), Shrunk: shrunk,
	}
}
