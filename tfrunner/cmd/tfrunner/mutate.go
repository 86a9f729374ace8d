package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfmutate"
)

func mutateFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "mutate", Usage: "change the module in one small way at a time, and list the changes that the suite does not notice"},
		&cli.StringFlag{Name: "mutatemin", Usage: "like -mutate, and fail if less than `PERCENT` of the changes are noticed", Validator: func(text string) error {
			_, err := parsePercent(text)
			return err
		}},
	}
}

func wantsMutants(cmd *cli.Command) bool { return cmd.Bool("mutate") || cmd.IsSet("mutatemin") }

// A mutation adds up the mutants of a batch's directories.
type mutation struct {
	*batch
	selection selection

	mu     sync.Mutex
	total  tfmutate.Result
	scored bool
}

func (m *mutation) mutateModule(ctx context.Context, j *job, cfg tfrunner.Config) error {
	cfg = j.turn.Config(cfg)
	cfg.Name = j.name()
	options := tfmutate.Options{Changes: m.changes, Files: func(r *tfrunner.Runner) []string { return m.selection.choose(j, r) }}
	if m.alone {
		options.OnProgress = func(done, all int) {
			m.progress.count(fmt.Sprintf("Mutating: %d of %d", done, all), done%50 == 0)
		}
	}
	result, err := step(j.progress, "Mutating", func() (*tfmutate.Result, error) { return tfmutate.Run(ctx, cfg, options) })
	verdicts := j.recordTests(result.Tests, nil)
	if errors.Is(err, tfrunner.ErrTestFailed) {
		verdicts, err = verdicts+"Mutants need a suite that passes.\n", errTestFailed
	}
	if err != nil || j.skipped != "" {
		if _, unwritten := io.WriteString(j.out, verdicts); unwritten != nil {
			return errors.Join(err, unwritten)
		}
		return err
	}

	var text strings.Builder
	paint := console.PainterFor(j.out)
	for _, s := range result.Survivors {
		if relative, err := filepath.Rel(fspath.Real(j.dir), s.File); err == nil {
			s.File = filepath.Join(j.dir, relative)
		}
		heading, body, _ := strings.Cut(s.String(), "\n")
		fmt.Fprintf(&text, "%s\n%s\n\n", paint.Paint(console.Bold, heading), body)
	}
	fmt.Fprintf(&text, "Runs: %s.\n", console.Line(j.detail))
	if len(result.NotMocked) > 0 {
		fmt.Fprintf(&text, "Left out, since they are not wholly mocked: %s.\n", console.Line(strings.Join(result.NotMocked, ", ")))
	}
	if result.Uncounted > 0 {
		fmt.Fprintf(&text, "Not counted: %s that would be invalid, change no plan or reach a real provider.\n", console.Count(result.Uncounted, "change"))
	}
	j.detail, j.notable = fmt.Sprintf("%s; %d caught, %d survived", j.detail, result.Caught, len(result.Survivors)), len(result.Survivors)+len(result.NotMocked) > 0

	m.mu.Lock()
	defer m.mu.Unlock()
	m.total.Caught, m.total.Survivors, m.scored = m.total.Caught+result.Caught, append(m.total.Survivors, result.Survivors...), true
	_, err = io.WriteString(j.out, text.String())
	return err
}

// report ends the output with the score, and returns the command's error. A coverage table goes to stderr, so that
// the only places on stdout are those of survivors.
func (m *mutation) report(profile *tfcover.Profile, outcome error) error {
	if m.scored {
		outcome = reportCoverage(m.cmd, profile, m.cmd.Root().ErrWriter, outcome)
	} else if outcome != nil {
		return outcome
	}
	percent, _ := parsePercent(m.cmd.String("mutatemin")) // unset, or valid
	nothingAsked := (m.partial || m.changes != nil) && m.total.Caught+len(m.total.Survivors) == 0
	if low := m.total.Require(percent); low != nil && m.cmd.IsSet("mutatemin") && !nothingAsked {
		if fmt.Fprintln(m.out, "FAIL", low); outcome == nil {
			outcome = errCheckFailed
		}
	}
	if _, err := fmt.Fprintln(m.out, &m.total); err != nil {
		return errors.Join(outcome, err)
	}
	return outcome
}
