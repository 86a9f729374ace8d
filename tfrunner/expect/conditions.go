package expect

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// NoFailedChecks checks that no check block or other condition in the configuration failed. Terraform only warns
// of a check block, so for one that waits for apply the error wraps [tfplan.ErrUnknown], unless another has failed.
// Any other condition that waits passes, since Terraform itself fails the apply for it.
// For one that passes only on what a mock made up, the error wraps [tfplan.ErrMocked].
func NoFailedChecks() tfplan.Check {
	return guarded(func(p *tfplan.Plan) error {
		var failures, doubts []error
		for _, result := range p.CheckResults() {
			switch {
			case result.Status != tfplan.StatusPass && result.Status != tfplan.StatusUnknown:
				failures = append(failures, wrongStatus(result, tfplan.StatusPass))
			case result.Guess != "":
				failures = append(failures, guessed(result))
			case result.Status == tfplan.StatusUnknown && result.OnlyWarns:
				doubts = append(doubts, fmt.Errorf("%s: cannot tell that it passes: its %w; check the state after a whole apply", result.Address, tfplan.ErrUnknown))
			}
		}
		return cmp.Or(errors.Join(failures...), errors.Join(doubts...))
	})
}

// CheckStatus checks the result of a check block ("check.health"), or of the
// conditions of a resource, output or variable. An address without its last key
// stands for every instance.
func CheckStatus(address string, want tfplan.Status) tfplan.Check {
	return guarded(func(p *tfplan.Plan) error {
		var failures []error
		var others []string
		results := p.CheckResults()
		masked := p.Mask(address) // as the results are
		for _, result := range results {
			switch {
			case result.Address != masked && !strings.HasPrefix(result.Address, masked+"["):
				others = append(others, result.Address)
			case result.Guess != "":
				failures = append(failures, guessed(result))
			case result.Status != want:
				failures = append(failures, wrongStatus(result, want))
			}
		}
		if len(others) == len(results) {
			return fmt.Errorf("%s: no such check%s", address, suggest.Hint(address, others))
		}
		return errors.Join(failures...)
	})
}

func guessed(result tfplan.CheckResult) error {
	return fmt.Errorf("%s: %w whether it passes: %s", result.Address, tfplan.ErrMocked, result.Guess)
}

func wrongStatus(result tfplan.CheckResult, want tfplan.Status) error {
	text := fmt.Sprintf("%s: status = %s, want %s", result.Address, result.Status, want)
	lines := append([]string{text}, result.Problems...)
	if result.Guess != "" {
		lines = append(lines, "The cause may be that "+result.Guess)
	}
	return errors.New(strings.Join(lines, "\n    "))
}
