package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/junit"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// A moduleRun prints and records the steps of the run command in one sandbox.
type moduleRun struct {
	*job
	runner     *tfrunner.Runner
	passedGate bool // and so may have made objects
}

// exercise reports whether the module was applied.
func (m *moduleRun) exercise(ctx context.Context, l tfrepo.Lifecycle, gate func(*report.Report)) (bool, error) {
	l.OnStep, m.summarized = m.step, true
	l.Check = func(first *tfplan.Plan) error {
		m.detail = first.String()
		r := &report.Report{Plan: first}
		gate(r)
		err := m.show(r)
		m.passedGate = err == nil && !l.PlanOnly
		return err
	}
	l.OnApply = func(outputs tfplan.Outputs) error { return writeOutputs(m.out, outputs) }
	l.OnSecondPlan = func(second *tfplan.Plan, results []rules.Result) error {
		return m.show(&report.Report{Plan: second, Title: "Second plan", Results: results})
	}
	return l.Run(ctx, m.runner)
}

// show writes a report, and returns errCheckFailed if one of its checks failed.
func (m *moduleRun) show(r *report.Report) error {
	m.recordResults(r.Results)
	if err := r.Write(m.out, report.Text); err != nil {
		return err
	}
	if r.Err() != nil {
		return errCheckFailed
	}
	return nil
}

// recordResults keeps the results of checks for the JUnit file and the table.
func (j *job) recordResults(results []report.Result) {
	for _, result := range results {
		c := junit.Case{Name: result.Name}
		if result.Err != nil {
			c.Status, c.Message, j.detail = junit.Failed, result.Err.Error(), "failed: "+result.Name
			j.summarize(failed.word, result.Name, result.Err)
		} else if result.Warning != nil {
			c.Status, c.Message = junit.Skipped, "warning: "+result.Warning.Error()
			j.summarize("warning", result.Name, result.Warning)
		}
		j.record(c)
	}
}

// step does one step, and records it if it succeeds. If it fails, so does the job.
func (m *moduleRun) step(doing string, work func() error) error {
	started := time.Now()
	err := m.progress.step(doing, work)
	if err == nil {
		m.record(junit.Case{Name: doing, Time: time.Since(started)})
	}
	return err
}

func writeOutputs(out io.Writer, outputs tfplan.Outputs) error {
	if len(outputs) == 0 {
		return nil
	}
	text := console.PainterFor(out).Paint(console.Bold, "Outputs after apply") + "\n"
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		text += console.Line(fmt.Sprintf("  %s = %s", name, outputs[name])) + "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}

// lend keeps the applied sandbox alive for the units that need it. That time is not the job's own.
func (m *moduleRun) lend() {
	started := time.Now()
	m.turn.Lend(m.runner)
	m.elapsed -= time.Since(started)
}

// finish closes the sandbox, and says how to destroy it if it is kept.
func (m *moduleRun) finish(ctx context.Context, keep bool) error {
	if m.passedGate && !keep {
		return m.step("Destroying", m.runner.Close)
	}
	if err := m.runner.Close(); err != nil || !keep {
		return err
	}
	// An empty sandbox is not kept, and then the listing fails.
	if _, err := tfrunner.Sweep(ctx, tfrunner.SweepOptions{DryRun: true, IDs: []string{m.runner.ID()}}); err == nil {
		m.progress.printf("Kept the sandbox. To destroy it, run: tfrunner sweep %s", m.runner.ID())
	}
	return nil
}
