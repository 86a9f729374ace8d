package tfmutate

import (
	"errors"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
)

// A Result says which changes a suite noticed.
type Result struct {
	// Tests are the verdicts on the module as it is.
	Tests []tfrunner.TestFile
	// NotMocked names the test files that were left out, because they need a real provider or apply a provisioner.
	NotMocked []string

	Caught    int
	Survivors []Survivor // by file and line
	// Uncounted is the number of mutants that were invalid, could change no plan, or would have reached a real provider.
	Uncounted int
}

// A Survivor is a change that the suite did not notice. Secrets in it are masked.
type Survivor struct {
	File   string // absolute; for a module in an fs.FS, its path there
	Line   int
	Change string // such as "drop aws_db_instance.main.password"
	Diff   string // lines that start with "- " or "+ "

	// Condition, in an assert of the run block Run of TestFile, would catch it. If it is "", Reason says why there is none.
	Condition, TestFile, Run string
	Reason                   string
}

// String gives the place and the change, and below them the diff and what would catch it.
func (s Survivor) String() string {
	advice := s.Reason
	if s.Condition != "" {
		advice = fmt.Sprintf("To catch it, add to run %q of %s:\n  assert {\n    condition     = %s\n    error_message = %s\n  }",
			s.Run, s.TestFile, s.Condition, written(cty.StringVal("Want "+strings.ReplaceAll(s.Condition, `"`, "'")+".")))
	}
	body := strings.ReplaceAll("\n"+s.Diff+advice, "\n", "\n  ")
	return console.Line(fmt.Sprintf("%s:%d: %s", s.File, s.Line, s.Change)) + console.Lines(body)
}

// String gives the score, as in "Mutants: 9 caught, 2 survived".
func (r *Result) String() string {
	return fmt.Sprintf("Mutants: %d caught, %d survived", r.Caught, len(r.Survivors))
}

// Require fails if less than percent of the mutants were caught, or if there were none.
func (r *Result) Require(percent float64) error {
	switch share := (tfcover.Share{Covered: r.Caught, All: r.Caught + len(r.Survivors)}); {
	case share.All == 0:
		return errors.New("no mutant was counted, so there is no score")
	case share.Percent() < percent:
		return fmt.Errorf("%v of the mutants were caught, below the minimum of %v%%", share, percent)
	}
	return nil
}
