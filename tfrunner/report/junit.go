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
		suites = append(suites, checks, junitSuite(name+" conditions", p.conditions), guessed)
	}
	return junit.Write(out, doc.heading(), suites)
}

func junitSuite(name string, verdicts []verdict) junit.Suite {
	suite := junit.Suite{Name: name}
	for _, v := range verdicts {
		c := junit.Case{Name: v.Name, Message: v.Message}
		if v.failed() {
			c.Status = junit.Failed
		} else if v.Status == tfplan.StatusUnknown {
			c.Status, c.Message = junit.Skipped, "not known until apply"
		}
		suite.Cases = append(suite.Cases, c)
	}
	return suite
}
