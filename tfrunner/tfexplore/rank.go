package tfexplore

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

var word = regexp.MustCompile(`\w+`)

// identify returns the identity of a fault, and whether it is only advice.
//
// A provider's constraint is known by the type and by the arguments that it names, so it is the same from each of them
// and in each block. Anything else is known by its block and its attribute.
func (e *explorer) identify(f fault) (id string, advice bool) {
	places := e.config.Tree.At(f.file, hcl.Pos{Line: f.line})
	if len(places) == 0 {
		return f.topic, f.warning
	}
	b, attribute := places[0].Block, ""
	if len(places[0].Attrs) > 0 && f.kind != inputs.FailedCheck {
		attribute = places[0].Attrs[0].Name
	}
	if !inputs.IsProviders(f.kind, f.summary, f.detail) || !slices.Contains([]string{"resource", "data", "ephemeral", "provider"}, b.Type) {
		names := slices.Concat([]string{cmp.Or(map[string]string{"resource": "-", "locals": "local"}[b.Type], b.Type)}, b.Labels, []string{attribute})
		return places[0].Tree.Prefix() + strings.Trim(strings.Join(names, "."), "-.") + ": " + f.topic, f.warning
	}
	named := map[string]bool{}
	for _, name := range word.FindAllString(f.words(), -1) {
		if hasArgument(b, name) {
			named[name] = true
		}
	}
	if f.kind != inputs.Combination || len(named) == 0 {
		named[cmp.Or(attribute, f.topic)] = true
	}
	return b.Labels[0] + ": " + strings.Join(slices.Sorted(maps.Keys(named)), ", "), true
}

func hasArgument(b *source.Block, name string) bool {
	return b.Attrs[name] != nil || slices.ContainsFunc(b.Blocks, func(nested *source.Block) bool {
		return nested.Type == name || slices.Contains(nested.Labels, name) || hasArgument(nested, name)
	})
}

// finding describes a fault and the input that has it.
func (e *explorer) finding(f fault, in inputs.Input, shrunk bool) Finding {
	found := Finding{
		mockAdvice: strings.TrimSpace(f.mockAdvice),
		Summary:    f.summary, Detail: strings.TrimSpace(f.detail), Address: f.address,
		File: filepath.ToSlash(f.file), Line: f.line, Vars: e.space.Shown(in, e.basePlan.Mask), Shrunk: shrunk,
	}
	found.ID, found.advice = e.identify(f)
	return found
}

// report adds a finding. Of those with one identity it keeps one that fails, and of those the one with the fewest variables.
func (e *explorer) report(f Finding) {
	e.seen[f.ID] = true
	i := slices.IndexFunc(e.found, func(earlier Finding) bool { return earlier.ID == f.ID })
	switch {
	case i < 0:
		e.found = append(e.found, f)
	case e.found[i].advice && !f.advice:
		e.found[i] = f
	default:
		if e.found[i].advice == f.advice && len(f.Vars) < len(e.found[i].Vars) {
			f, e.found[i] = e.found[i], f
		}
		e.found[i].join(f)
		return
	}
	before := e.failing
	if e.failing = len(e.failures()); e.failing > before {
		e.tell("Found: " + f.heading())
	}
}

// failures returns the findings that fail and are not accepted, once for each cause.
func (e *explorer) failures() []Finding {
	return gather(slices.DeleteFunc(append([]Finding{}, e.found...), func(f Finding) bool { return f.advice || e.isAccepted(f.ID) }))
}

// join lists the places of other as those of f too.
func (f *Finding) join(other Finding) {
	for _, place := range append([]string{other.place()}, other.Also...) {
		if place != f.place() && !slices.Contains(f.Also, place) {
			f.Also = append(slices.Clip(f.Also), place)
		}
	}
	slices.SortFunc(f.Also, func(a, b string) int {
		return cmp.Or(strings.Compare(a[:strings.LastIndex(a, ":")], b[:strings.LastIndex(b, ":")]), len(a)-len(b), strings.Compare(a, b))
	})
}

// rank puts in the result what fails and is not accepted, and apart from that the advice, once for each misuse.
func (e *explorer) rank() {
	for _, f := range e.found {
		same := slices.IndexFunc(e.result.Advice, func(other Finding) bool { return f.Misuse != "" && other.Misuse == f.Misuse })
		if same >= 0 {
			e.result.Advice[same].join(f)
		} else if f.advice {
			e.result.Advice = append(e.result.Advice, f)
		}
	}
	e.result.Findings = e.failures()
}

// gather joins the findings that seem to have one cause into the smallest of them. They have the same summary, and either
// the same input or the same value for some variable. That takes three of them if the value only turns something on.
// Findings of unknown or sensitive inputs have one cause if they have the same variable or the same place.
func gather(findings []Finding) []Finding {
	const crowd = 3
	for {
		var largest []int
		sharing := map[string][]int{}
		share := func(i, least int, traits ...string) {
			key := fmt.Sprintf("%q", traits)
			sharing[key] = append(sharing[key], i)
			if group := sharing[key]; len(group) >= least && len(group) > len(largest) {
				largest = group
			}
		}
		for i, f := range findings {
			if name, _, probed := strings.Cut(f.Argument, " = "); probed {
				share(i, 2, "", name, fmt.Sprint(strings.Contains(f.Argument, inputs.Later)))
				share(i, 2, f.Summary, f.place())
				continue
			}
			share(i, 2, f.Summary, "", f.VarFile())
			for _, name := range slices.Sorted(maps.Keys(f.Vars)) {
				least, value := 2, fmt.Sprint(f.Vars[name])
				if value == "true" {
					least = crowd
				}
				share(i, least, f.Summary+strings.TrimSpace(strings.Replace(f.Detail, f.mockAdvice, "", 1)), name, value)
			}
		}
		if largest == nil {
			return findings
		}
		smallest := slices.MinFunc(largest, func(a, b int) int { return len(findings[a].Vars) - len(findings[b].Vars) })
		for _, i := range largest {
			findings[smallest].join(findings[i])
		}
		for _, i := range slices.Backward(largest) {
			if i != smallest {
				findings = slices.Delete(findings, i, i+1)
			}
		}
	}
}
