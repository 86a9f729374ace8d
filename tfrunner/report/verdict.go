package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A verdict is a [Result], or the outcome of a condition in the configuration.
type verdict struct {
	Name    string        `json:"name"`
	Status  tfplan.Status `json:"status"`
	Message string        `json:"message,omitempty"`

	onlyWarns bool   // it is of a check block
	plan      string // its name, if there are several
	passedIn  int    // the number of plans, if it stands for several
}

// statusWarn is that of a result with a warning.
const statusWarn tfplan.Status = "warn"

func verdicts(results []Result, mask func(string) string) []verdict {
	var verdicts []verdict
	for _, result := range results {
		v := verdict{Name: mask(result.Name), Status: tfplan.StatusPass}
		if result.Err != nil {
			v.Status, v.Message = tfplan.StatusFail, mask(result.Err.Error())
		} else if result.Warning != nil {
			v.Status, v.Message = statusWarn, mask(result.Warning.Error())
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func conditions(plan *tfplan.Plan) []verdict {
	var verdicts []verdict
	for _, result := range plan.CheckResults() {
		verdicts = append(verdicts, verdict{Name: result.Address, Status: result.Status, Message: cmp.Or(strings.Join(result.Problems, "\n"), result.Guess), onlyWarns: result.OnlyWarns})
	}
	return verdicts
}

func (v verdict) failed() bool {
	return v.Status != tfplan.StatusPass && v.Status != tfplan.StatusUnknown && v.Status != statusWarn
}

// stopsPlanning reports whether v is a failed condition that is not a check block, which only warns.
func (v verdict) stopsPlanning() bool { return v.failed() && !v.onlyWarns }

// label names the verdict in a list that covers every plan.
func (v verdict) label() string {
	if v.passedIn > 0 {
		return v.Name + " (" + console.Count(v.passedIn, "plan") + ")"
	}
	return qualify(v.plan, v.Name)
}

func failures(verdicts []verdict) []verdict { return filter(verdicts, verdict.failed) }

func cautions(verdicts []verdict) []verdict {
	return filter(verdicts, func(v verdict) bool { return v.Status == statusWarn })
}

// warnings returns the failed conditions, except those that are given as the cause of a failed plan.
func (p *planView) warnings() []verdict {
	return filter(p.conditions, func(v verdict) bool { return v.failed() && (!p.Errored || !v.stopsPlanning()) })
}

func (doc *document) warnings() []verdict {
	var all []verdict
	for _, p := range doc.plans {
		all = append(all, p.warnings()...)
	}
	return all
}

// allChecks returns the checks of every plan. One that passed in several plans is listed once.
func (doc *document) allChecks() (failed, warned, passed []verdict) {
	places := map[string]int{}
	for _, p := range doc.byUrgency() {
		for _, v := range p.checks {
			place, seen := places[v.Name]
			switch {
			case v.failed():
				failed = append(failed, v)
			case v.Status == statusWarn:
				warned = append(warned, v)
			case doc.single():
				passed = append(passed, v)
			case seen:
				passed[place].passedIn++
			default:
				v.passedIn, places[v.Name] = 1, len(passed)
				passed = append(passed, v)
			}
		}
	}
	passed = append(passed, filter(doc.checks, func(v verdict) bool { return v.Status == tfplan.StatusPass })...)
	return slices.Concat(failures(doc.checks), failed), slices.Concat(cautions(doc.checks), warned), passed
}

// An outcome says in a few words how the gate ended.
type outcome struct {
	level level
	text  string
}

const noGate = "No gate: nothing was checked"

type level string

const (
	levelFailed  level = "failed"
	levelWarning level = "warning"
	levelNoGate  level = "no-gate"
	levelPassed  level = "passed"
)

func (p *planView) outcome() outcome { return (&document{plans: []*planView{p}}).outcome() }

func (doc *document) outcome() outcome {
	failed, warned, _ := doc.allChecks()
	switch apply := doc.plans[0].apply; {
	case doc.single() && apply != nil && apply.Err != nil:
		return outcome{levelFailed, "The apply failed"}
	case doc.single() && apply != nil && len(failed) > 0:
		return outcome{levelFailed, "Applied, but " + console.Count(len(failed), "check") + " failed"}
	case doc.single() && apply != nil && len(warned)+len(doc.warnings()) == 0:
		return outcome{levelPassed, "Applied"}
	case doc.single() && doc.plans[0].failed:
		return outcome{levelFailed, "Planning failed"}
	case len(failed) > 0:
		return outcome{levelFailed, console.Count(len(failed), "check") + " failed"}
	}

	var doubts []string
	if len(warned) > 0 {
		doubts = append(doubts, console.Count(len(warned), "check")+" gave a warning")
	}
	if n := len(doc.warnings()); n > 0 {
		doubts = append(doubts, console.Count(n, "condition")+" in the configuration failed")
	}
	ungated := doc.count(func(p *planView) bool { return !p.gated })
	switch {
	case ungated == len(doc.plans) && len(doubts) > 0:
		return outcome{levelWarning, "No gate, and " + doubts[0]}
	case ungated == len(doc.plans):
		return outcome{levelNoGate, noGate}
	case ungated > 0:
		doubts = append(doubts, "there is no gate on "+console.Count(ungated, "plan"))
	case len(doubts) == 0:
		return outcome{levelPassed, "All checks passed"}
	}
	return outcome{levelWarning, "The gate passed, but " + strings.Join(doubts, ", and ")}
}
