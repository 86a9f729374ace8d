package report

import (
	"io"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/junit"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func (doc *document) writeJUnit(out io.Writer) error {
	suites := []junit.Suite{junitSuite(doc.heading()+" checks", doc.checks)}
	for _, p := range doc.plans {
		name := strings.TrimSpace(doc.heading() + " " + p.name)
		checks := junitSuite(name+" checks", p.checks)
		if len(p.checks) == 0 { // some CI systems refuse a report in which nothing passed or failed
			checks.Cases = append(checks.Cases, junit.Case{Name: planningCheck})
		}
		if !p.gated {
			checks.Cases = append(checks.Cases, junit.Case{Name: "gate", Status: junit.Skipped, Message: noGate})
		}
		guessed := junit.Suite{Name: name + " guesses"}
		for _, g := range p.guesses {
			guessed.Cases = append(guessed.Cases, junit.Case{Name: g.Address, Status: junit.Skipped, Message: string(g.Action) + " is a guess, because " + g.Reason})
		}
		suites = append(suites, checks, junitSuite(name+" conditions", p.conditions), guessed, p.junitChanges(name))
	}
	return junit.Write(out, doc.heading(), suites)
}

// junitChanges lists how far each change of an apply got, or else the provider actions that an apply will run.
func (p *planView) junitChanges(name string) junit.Suite {
	if p.apply == nil {
		suite := junit.Suite{Name: name + " actions"}
		for _, c := range p.Invocations() {
			suite.Cases = append(suite.Cases, junit.Case{Name: c.String(), Status: junit.Skipped, Message: "runs during apply, with " + c.After.String()})
		}
		return suite
	}
	suite := junit.Suite{Name: name + " changes"}
	statuses := map[progress]junit.Status{stepDone: junit.Passed, stepFailed: junit.Failed, stepStarted: junit.Errored, notReached: junit.Skipped}
	for _, g := range p.groups {
		for _, c := range g.changes {
			address, what := p.describe(c)
			suite.Cases = append(suite.Cases, junit.Case{Name: address, Status: statuses[g.progress], Message: g.heading + ": " + what})
		}
	}
	return suite
}

func junitSuite(name string, verdicts []verdict) junit.Suite {
	suite := junit.Suite{Name: name}
	for _, v := range verdicts {
		c := junit.Case{Name: v.Name, Message: v.Message}
		switch {
		case v.failed():
			c.Status = junit.Failed
		case v.Status == statusWarn:
			c.Status, c.Message = junit.Skipped, "warning: "+v.Message
		case v.Status == tfplan.StatusUnknown:
			c.Status, c.Message = junit.Skipped, "not known until apply"
		}
		suite.Cases = append(suite.Cases, c)
	}
	return suite
}
