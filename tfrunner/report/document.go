package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

const (
	headingOutputs    = "Outputs"
	headingDrift      = "Changed outside Terraform"
	headingMoves      = "Moved blocks would keep these objects"
	headingChecks     = "Checks"
	headingConditions = "Conditions in the configuration"
	headingPlans      = "Plans"
	headingUnplanned  = "Not planned"
	headingTargets    = "Applies to"
	headingDestroyed  = "Destroyed or replaced"
)

// A document is what every format has to say about a [Set]. Its text is masked, but not yet escaped.
type document struct {
	title  string // as given, so it may be empty
	plans  []*planView
	checks []verdict // those that belong to no single plan
}

// A planView is one plan of a document.
type planView struct {
	*tfplan.Plan
	name       string // "" if the plan is alone
	missing    bool   // there is no plan, only the reason why
	failed     bool   // planning did
	gated      bool
	changes    []*tfplan.Change // with the invocations, the most severe first
	apply      *Apply           // nil unless the report is of one
	groups     []group          // the changes by how far the apply got, or else what a failed plan did not reach
	notes      map[*tfplan.Change]string
	checks     []verdict
	conditions []verdict
	guesses    []guess
}

func newDocument(s *Set) (*document, error) {
	if len(s.Reports) == 0 || slices.ContainsFunc(s.Reports, func(r *Report) bool { return r.Plan == nil && r.PlanErr == nil && r.Apply == nil }) {
		return nil, errors.New("it has no plan")
	}
	doc := &document{title: s.mask(s.Title), checks: verdicts(s.Results, s.mask)}
	for i, name := range s.names() {
		p := newPlanView(s.Reports[i], name)
		p.gated = p.gated || len(s.Results) > 0
		doc.plans = append(doc.plans, p)
	}
	if p := doc.plans[0]; doc.single() {
		doc.title = cmp.Or(doc.title, p.Mask(s.Reports[0].Title))
		p.checks, doc.checks = append(p.checks, doc.checks...), nil
	}
	return doc, nil
}

func newPlanView(r *Report, name string) *planView {
	p := &planView{
		Plan: cmp.Or(r.Plan, new(tfplan.Plan)), name: name, missing: r.Plan == nil, failed: r.planningErr() != nil,
		gated: r.Gated || len(r.Results) > 0 || r.Apply != nil, guesses: guesses(r.Plan), apply: r.Apply, notes: map[*tfplan.Change]string{},
		changes: bySeverity(append(r.Plan.Changes(), r.Plan.Invocations()...)),
		checks:  verdicts(r.results(), r.Plan.Mask), conditions: conditions(r.Plan),
	}
	if r.Apply != nil {
		p.account(r.Apply)
		p.conditions = conditions(r.Apply.State)
	} else if p.failed {
		p.groups = []group{{heading: headingUnplanned, changes: p.errored().Unplanned()}}
	}
	for i := range p.checks {
		p.checks[i].plan = name
	}
	for i := range p.conditions {
		p.conditions[i].plan = name
	}
	return p
}

// errored returns the plan as one that failed, which not every plan's JSON says.
func (p *planView) errored() *tfplan.Plan {
	errored := *p.Plan
	errored.Errored = true
	return &errored
}

// targets returns a line for each provider configuration, such as "aws: account 123456789012, region eu-west-1".
func (p *planView) targets() []string {
	var lines []string
	for i, t := range p.Targets {
		if fact := t.Kind + " " + t.Name; i > 0 && p.Targets[i-1].Provider == t.Provider {
			lines[len(lines)-1] += ", " + fact
		} else {
			lines = append(lines, t.Provider+": "+fact)
		}
	}
	return lines
}

func (doc *document) single() bool { return len(doc.plans) == 1 }

func (doc *document) heading() string {
	if doc.single() && doc.plans[0].apply != nil {
		return cmp.Or(doc.title, "Apply")
	} else if doc.single() {
		return cmp.Or(doc.title, "Plan")
	}
	return cmp.Or(doc.title, headingPlans)
}

// summary returns the line that follows the heading.
func (doc *document) summary() string {
	if doc.single() {
		return doc.plans[0].summary()
	}
	plans := console.Count(len(doc.plans), "plan")
	if failed := doc.count(func(p *planView) bool { return p.failed }); failed > 0 {
		text := "planning failed for " + console.Number(failed) + " of " + plans
		if total := doc.total(); total != (tfplan.Summary{}) {
			text += "; so far " + total.String()
		}
		return text
	}
	return doc.total().String() + " in " + plans
}

func (doc *document) total() tfplan.Summary {
	var total tfplan.Summary
	for _, p := range doc.plans {
		s := p.Summary()
		total.Add += s.Add
		total.Change += s.Change
		total.Destroy += s.Destroy
		total.Replace += s.Replace
		total.Import += s.Import
		total.Move += s.Move
		total.Forget += s.Forget
		total.Read += s.Read
		total.Invoke += s.Invoke
		total.Outputs += s.Outputs
	}
	return total
}

func (doc *document) count(which func(*planView) bool) int {
	return len(filter(doc.plans, which))
}

// caveats returns why the plans do not tell the whole story.
func (doc *document) caveats() []string {
	partial := ""
	if doc.single() {
		partial = doc.plans[0].caveat()
	} else if n := doc.count(func(p *planView) bool { return p.Incomplete && !p.failed }); n > 0 {
		partial = fmt.Sprintf("Incomplete: %s of these plans. Such a plan %s", console.Number(n), whyIncomplete)
	}
	return filter([]string{partial, doc.guessCaveat()}, func(caveat string) bool { return caveat != "" })
}

const whyIncomplete = "is targeted, only refreshes, or defers changes to a later plan."

func (p *planView) caveat() string {
	switch {
	case p.apply != nil:
		return ""
	case p.missing:
		return "Planning failed or its result cannot be read, so there is no plan."
	case p.failed:
		return "Planning failed, so this plan is partial and cannot be applied."
	case p.Incomplete:
		return "This plan is incomplete: it " + whyIncomplete
	}
	return ""
}

func (p *planView) summary() string {
	switch {
	case p.apply != nil:
		return p.applySummary()
	case !p.failed:
		return p.String()
	case len(p.groups[0].changes) == 0:
		return p.errored().String()
	}
	return p.errored().String() + "; " + console.Number(len(p.groups[0].changes)) + " not planned"
}

// status returns a plan's line in a list of plans, after its name.
func (p *planView) status() string {
	notes := []string{p.summary()}
	if p.Incomplete && !p.failed {
		notes = append(notes, "incomplete")
	}
	if o := p.outcome(); !p.failed && (o.level == levelFailed || o.level == levelWarning) {
		notes = append(notes, strings.ToLower(o.text))
	}
	return strings.Join(notes, "; ")
}

// quiet reports whether a reviewer has nothing to look at in the plan.
func (p *planView) quiet() bool {
	return p.Summary() == tfplan.Summary{} && !p.Incomplete && len(failures(p.checks))+len(cautions(p.checks))+len(p.warnings())+len(p.guesses)+len(p.Drift()) == 0
}

// byUrgency returns the plans in this order: planning failed, a check failed, something
// is destroyed, something else needs review, nothing does.
func (doc *document) byUrgency() []*planView {
	var groups [5][]*planView
	for _, p := range doc.plans {
		i := slices.Index([]bool{p.failed, len(failures(p.checks)) > 0, p.Summary().Destroy > 0, !p.quiet(), true}, true)
		groups[i] = append(groups[i], p)
	}
	return slices.Concat(groups[:]...)
}

// qualify puts the name of a plan, if it has one, before the name of something in it.
func qualify(plan, name string) string {
	if plan == "" {
		return name
	}
	return plan + ": " + name
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
