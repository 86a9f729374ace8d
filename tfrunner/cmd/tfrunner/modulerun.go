package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/junit"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A moduleRun takes a sandbox through the steps of the run command.
type moduleRun struct {
	*job
	runner  *tfrunner.Runner
	applied bool
}

func (m *moduleRun) exercise(ctx context.Context, planOnly bool, gate func(*report.Report)) error {
	first, err := m.plan(ctx, "Planning")
	if err != nil {
		return err
	}
	m.detail = first.String()
	r := &report.Report{Plan: first}
	gate(r)
	if err := m.show(r); err != nil || planOnly {
		return err
	}
	if err := m.apply(ctx, first); err != nil {
		return err
	}

	second, err := m.plan(ctx, "Planning again")
	if err != nil {
		return err
	}
	r = &report.Report{Plan: second, Title: "Second plan"}
	r.Check("a second plan is empty", expect.NoChanges())
	if err := m.addCheckBlocks(ctx, r); err != nil {
		return err
	}
	return m.show(r)
}

// addCheckBlocks adds the verdict on the module's check blocks to the report of the second plan.
// Where that plan cannot tell, as when a condition calls timestamp(), the state holds what the apply found.
func (m *moduleRun) addCheckBlocks(ctx context.Context, r *report.Report) error {
	results := r.Plan.CheckResults()
	if len(results) == 0 {
		return nil
	}
	verdict := r.Plan.Check(expect.NoFailedChecks())
	if verdict == nil && slices.ContainsFunc(results, func(c tfplan.CheckResult) bool { return c.Status == tfplan.StatusUnknown }) {
		state, err := m.runner.State(ctx)
		if err != nil {
			return err
		}
		verdict = state.Check(expect.NoFailedChecks())
	}
	r.Results = append(r.Results, report.Result{Name: "every check block passes", Err: verdict})
	return nil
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

func (m *moduleRun) plan(ctx context.Context, doing string) (plan *tfplan.Plan, err error) {
	err = m.step(doing, func() error {
		plan, err = m.runner.Plan(ctx)
		return err
	})
	return plan, err
}

func (m *moduleRun) apply(ctx context.Context, plan *tfplan.Plan) error {
	m.applied = true
	var outputs tfplan.Outputs
	err := m.step("Applying", func() (err error) {
		outputs, err = m.runner.Apply(ctx, plan)
		return err
	})
	if err != nil {
		return err
	}
	return writeOutputs(m.out, outputs)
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

// finish closes the sandbox, and says how to destroy it if it is kept.
func (m *moduleRun) finish(ctx context.Context, keep bool) error {
	if m.applied && !keep {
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
