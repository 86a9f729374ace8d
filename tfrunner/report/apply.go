package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// An Apply is what happened when a plan was applied. With one, a report says of each change whether it was
// done, failed or was never reached.
type Apply struct {
	Err error // why the apply failed or was refused; nil if it succeeded
	// State is the state afterward, if it was read. It settles the moves, imports and forgets of a
	// failed apply, of which Terraform reports no step, and holds the results of the module's conditions.
	State *tfplan.Plan

	steps []step // in the order that they were reported
}

// Observe notes how far the apply has got. It is meant to be the runner's Config.OnEvent.
func (a *Apply) Observe(e tfrunner.Event) {
	got := progressOf[e.Kind]
	if e.Kind == tfrunner.Diagnosed && e.Diagnostic.Severity == tfrunner.SeverityError {
		got = stepFailed
	}
	if got != "" && e.Command == "apply" {
		a.steps = append(a.steps, step{e.Address, e.Action, got})
	}
}

var progressOf = map[tfrunner.EventKind]progress{
	tfrunner.ResourceStarted: stepStarted, tfrunner.ResourceFinished: stepDone, tfrunner.ResourceFailed: stepFailed,
}

// A step is the start or the end of one operation on an object.
// A replacement is a delete and a create. A failure with no action is an error about the object.
type step struct {
	address  string
	action   tfplan.Action
	progress progress
}

// progress says how far the apply of a change got.
type progress string

// The kinds of progress. A step is never notReached.
const (
	stepFailed  progress = "failed"
	stepStarted progress = "started" // and no end was seen, so the outcome is unknown
	notReached  progress = "not_reached"
	stepDone    progress = "done"
)

// progresses lists the kinds in the order of a report.
var progresses = []struct {
	progress
	heading string
}{{stepFailed, "Failed"}, {stepStarted, "Outcome unknown"}, {notReached, "Not reached"}, {stepDone, "Done"}}

const applyCheck = "the apply succeeds"

// A group is changes that a report lists under one heading, each on a line.
type group struct {
	heading  string
	progress progress // for an apply
	changes  []*tfplan.Change
}

// account sorts the changes of the plan by how far they got.
func (p *planView) account(a *Apply) {
	log := newStepLog(a, p.Plan)
	sorted := map[progress][]*tfplan.Change{}
	for _, c := range p.changes {
		got, note := stepDone, ""
		if a.Err != nil {
			got, note = log.take(c)
		}
		sorted[got], p.notes[c] = append(sorted[got], c), note
	}
	// If the state shows work of which no step was reported, as after a remote run, silence proves nothing.
	if slices.ContainsFunc(sorted[notReached], func(c *tfplan.Change) bool { return log.inState(c) == stepDone }) {
		sorted[stepStarted], sorted[notReached] = append(sorted[stepStarted], sorted[notReached]...), nil
	}
	for _, kind := range progresses {
		p.groups = append(p.groups, group{kind.heading, kind.progress, sorted[kind.progress]})
	}
}

type operation struct {
	address string
	action  tfplan.Action
}

// A stepLog holds how far each run of an operation got. A deposed object shares its address, and an action may run often.
type stepLog struct {
	runs    map[operation][]progress
	present map[tfaddr.Address]bool // in the state; nil if that was not read
}

func newStepLog(a *Apply, plan *tfplan.Plan) stepLog {
	log := stepLog{runs: map[operation][]progress{}}
	for _, step := range a.steps {
		op := operation{plan.Mask(step.address), step.action}
		if open := slices.Index(log.runs[op], stepStarted); open >= 0 && step.progress != stepStarted {
			log.runs[op][open] = step.progress
		} else {
			log.runs[op] = append(log.runs[op], step.progress)
		}
	}
	if a.State != nil {
		log.present = map[tfaddr.Address]bool{}
		for _, c := range a.State.Resources() {
			log.present[c.Address] = true
		}
	}
	return log
}

// take returns how far a change got, and what a replacement that stopped halfway has left.
func (l stepLog) take(c *tfplan.Change) (_ progress, note string) {
	live := *c
	live.Deposed = ""
	address := live.Name()
	next := func(action tfplan.Action) progress {
		op := operation{address, action}
		if len(l.runs[op]) == 0 {
			return notReached
		}
		first := l.runs[op][0]
		l.runs[op] = l.runs[op][1:]
		return first
	}
	var got progress
	switch c.Action {
	case tfplan.Move, tfplan.Import, tfplan.Forget:
		return cmp.Or(l.inState(c), stepStarted), ""
	case tfplan.ForgetAndCreate:
		got = next(tfplan.Create)
	case tfplan.Replace:
		got, note = replacement(next(tfplan.Delete), next(tfplan.Create))
	default:
		got = next(c.Action)
	}
	if got == notReached && l.runs[operation{address: address}] != nil { // as when its precondition failed
		return stepFailed, ""
	}
	return got, note
}

func replacement(deleted, created progress) (_ progress, note string) {
	switch {
	case deleted == created:
		return deleted, ""
	case deleted == stepDone:
		note = "the old object is deleted"
	case created == stepDone:
		note = "the new object is created"
	}
	if deleted == stepStarted || created == stepStarted {
		return stepStarted, note
	}
	return stepFailed, note
}

// inState returns what the state shows of a change, or "" if it cannot show it.
func (l stepLog) inState(c *tfplan.Change) progress {
	adds := slices.Contains([]tfplan.Action{tfplan.Create, tfplan.Move, tfplan.Import}, c.Action)
	switch removes := c.Deposed == "" && !c.Remains() && c.Action != tfplan.Invoke; {
	case l.present == nil || !adds && !removes:
		return ""
	case l.present[c.Address] == adds:
		return stepDone
	}
	return notReached
}

// applySummary counts the changes by how far they got.
func (p *planView) applySummary() string {
	switch {
	case p.missing:
		return "nothing was applied"
	case p.apply.Err == nil:
		return "applied " + p.String()
	}
	var counts []string
	for _, g := range p.groups {
		if len(g.changes) > 0 || g.progress == stepDone {
			counts = append(counts, console.Number(len(g.changes))+" "+strings.ToLower(g.heading))
		}
	}
	return strings.Join(counts, ", ")
}
