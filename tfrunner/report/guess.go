package report

import (
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

const headingGuesses = "Guessed by a mock"

// A guess is an action that a mock chose without the real provider. It may be a no-op.
type guess struct {
	Address string        `json:"address"`
	Action  tfplan.Action `json:"action"`
	Reason  string        `json:"reason"`

	change *tfplan.Change
}

func guesses(plan *tfplan.Plan) []guess {
	var guesses []guess
	for _, c := range plan.Resources() {
		if c.Guess != "" {
			guesses = append(guesses, guess{c.Name(), c.Action, plan.Mask(c.Guess), c})
		}
	}
	return guesses
}

// guessCaveat counts the guesses, or returns "" if there are none.
func (doc *document) guessCaveat() string {
	n := 0
	for _, p := range doc.plans {
		n += len(p.guesses)
	}
	if n == 0 {
		return ""
	}
	return "A mock guessed " + console.Count(n, "action") + ". The real provider may act differently."
}

// guessesByReason returns a verdict for each reason, whose message lists the guesses.
func (doc *document) guessesByReason() []verdict {
	var verdicts []verdict
	lines := map[string][]string{}
	for _, p := range doc.plans {
		for _, g := range p.guesses {
			if lines[g.Reason] == nil {
				verdicts = append(verdicts, verdict{Name: g.Reason, Status: tfplan.StatusUnknown})
			}
			lines[g.Reason] = append(lines[g.Reason], qualify(p.name, g.Address+": "+string(g.Action)))
		}
	}
	for i, v := range verdicts {
		verdicts[i].Message = strings.Join(lines[v.Name], "\n")
	}
	return verdicts
}
