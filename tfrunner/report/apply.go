package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// An Apply is what happened when a plan was applied. With one, a report says of each change whether it was
// done, failed or was never reached.
type Apply struct {
	Err   error  // why the apply failed or was refused; nil if it succeeded
	Steps []Step // in the order that they were reported
	// State is the state afterward, if it was read. It settles the moves, imports and forgets of a
	// failed apply, of which Terraform reports no step, and holds the results of the module's conditions.
	State *tfplan.Plan
}

// A Step is the start or the end of one operation on an object, as a runner's events tell it.
// A replacement is a delete and a create. A failure with no Action is an error about the object.
type Step struct {
	Address  string
	Action   tfplan.Action
	Progress Progress
}

// Progress says how far the apply of a change got.
type Progress string

// The kinds of progress. A step is never NotReached.
const (
	Failed     Progress = "failed"
	Started    Progress = "started" // and no end was seen, so the outcome is unknown
	NotReached Progress = "not_reached"
	Done       Progress = "done"
)

// progresses lists the kinds in the order of a report.
var progresses = []struct {
	Progress
	heading string
}{{Failed, "Failed"}, {Started, "Outcome unknown"}, {NotReached, "Not reached"}, {Done, "Done"}}

const applyCheck = "the apply succeeds"

// A group is changes that a report lists under one heading, each on a line.
type group struct {
	heading  string
	progress Progress // for an apply
	changes  []*tfplan.Change
}

// account sorts the changes of the plan by how far they got.
func (p *planView) account(a *Apply) {
	log := newStepLog(a, p.Plan)
	sorted := map[Progress][]*tfplan.Change{}
	for _, c := range p.changes {
		progress, note := Done, ""
		if a.Err != nil {
			progress, note = log.take(c)
		}
		sorted[progress], p.notes[c] = append(sorted[progress], c), note
	}
	// If the state shows work of which no step was reported, as after a remote run, silence proves nothing.
	if slices.ContainsFunc(sorted[NotReached], func(c *tfplan.Change) bool { return log.inState(c) == Done }) {
		sorted[Started], sorted[NotReached] = append(sorted[Started], sorted[NotReached]...), nil
	}
	for _, kind := range progresses {
		p.groups = append(p.groups, group{kind.heading, kind.Progress, sorted[kind.Progress]})
	}
}

type operation struct {
	address string
	action  tfplan.Action
}

// A stepLog holds how far each run of an operation got. A deposed object shares its address, and an action may run often.
type stepLog struct {
	runs    map[operation][]Progress
	present map[tfaddr.Address]bool // in the state; nil if that was not read
}

func newStepLog(a *Apply, plan *tfplan.Plan) stepLog {
	log := stepLog{runs: map[operation][]Progress{}}
	for _, step := range a.Steps {
		op := operation{plan.Mask(step.Address), step.Action}
		if open := slices.Index(log.runs[op], Started); open >= 0 && step.Progress != Started {
			log.runs[op][open] = step.Progress
		} else {
			log.runs[op] = append(log.runs[op], step.Progress)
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
func (l stepLog) take(c *tfplan.Change) (_ Progress, note string) {
	live := *c
	live.Deposed = ""
	address := live.Name()
	next := func(action tfplan.Action) Progress {
		op := operation{address, action}
		if len(l.runs[op]) == 0 {
			return NotReached
		}
		first := l.runs[op][0]
		l.runs[op] = l.runs[op][1:]
		return first
	}
	var progress Progress
	switch c.Action {
	case tfplan.Move, tfplan.Import, tfplan.Forget:
		return cmp.Or(l.inState(c), Started), ""
	case tfplan.ForgetAndCreate:
		progress = next(tfplan.Create)
	case tfplan.Replace:
		progress, note = replacement(next(tfplan.Delete), next(tfplan.Create))
	default:
		progress = next(c.Action)
	}
	if progress == NotReached && l.runs[operation{address: address}] != nil { // as when its precondition failed
		return Failed, ""
	}
	return progress, note
}

func replacement(deleted, created Progress) (_ Progress, note string) {
	switch {
	case deleted == created:
		return deleted, ""
	case deleted == Done:
		note = "the old object is deleted"
	case created == Done:
		note = "the new object is created"
	}
	if deleted == Started || created == Started {
		return Started, note
	}
	return Failed, note
}

// inState returns what the state shows of a change, or "" if it cannot show it.
func (l stepLog) inState(c *tfplan.Change) Progress {
	adds := slices.Contains([]tfplan.Action{tfplan.Create, tfplan.Move, tfplan.Import}, c.Action)
	switch removes := c.Deposed == "" && !c.Remains() && c.Action != tfplan.Invoke; {
	case l.present == nil || !adds && !removes:
		return ""
	case l.present[c.Address] == adds:
		return Done
	}
	return NotReached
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
		if len(g.changes) > 0 || g.progress == Done {
			counts = append(counts, console.Number(len(g.changes))+" "+strings.ToLower(g.heading))
		}
	}
	return strings.Join(counts, ", ")
}
