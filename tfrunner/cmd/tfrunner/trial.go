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
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/junit"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A trial takes a sandbox through the steps of the run command.
type trial struct {
	*job
	runner  *tfrunner.Runner
	applied bool
}

func (t *trial) exercise(ctx context.Context, planOnly bool, gate func(*report.Report)) error {
	first, err := t.plan(ctx, "Planning")
	if err != nil {
		return err
	}
	t.detail = first.String()
	r := &report.Report{Plan: first}
	gate(r)
	if err := t.show(r); err != nil || planOnly {
		return err
	}
	if err := t.apply(ctx, first); err != nil {
		return err
	}

	second, err := t.plan(ctx, "Planning again")
	if err != nil {
		return err
	}
	r = &report.Report{Plan: second, Title: "Second plan"}
	r.Check("a second plan is empty", expect.NoChanges())
	if err := t.addCheckBlocks(ctx, r); err != nil {
		return err
	}
	return t.show(r)
}

// addCheckBlocks adds the verdict on the module's check blocks to the report of the second plan.
// Where that plan cannot tell, as when a condition calls timestamp(), the state holds what the apply found.
func (t *trial) addCheckBlocks(ctx context.Context, r *report.Report) error {
	results := r.Plan.CheckResults()
	if len(results) == 0 {
		return nil
	}
	verdict := r.Plan.Check(expect.NoFailedChecks())
	if verdict == nil && slices.ContainsFunc(results, func(c tfplan.CheckResult) bool { return c.Status == tfplan.StatusUnknown }) {
		state, err := t.runner.State(ctx)
		if err != nil {
			return err
		}
		verdict = state.Check(expect.NoFailedChecks())
	}
	r.Results = append(r.Results, report.Result{Name: "every check block passes", Err: verdict})
	return nil
}

// show writes a report, and returns errCheckFailed if one of its checks failed.
func (t *trial) show(r *report.Report) error {
	t.recordResults(r.Results)
	if err := r.Write(t.out, report.Text); err != nil {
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
func (t *trial) step(doing string, work func() error) error {
	started := time.Now()
	err := t.progress.step(doing, work)
	if err == nil {
		t.record(junit.Case{Name: doing, Time: time.Since(started)})
	}
	return err
}

func (t *trial) plan(ctx context.Context, doing string) (plan *tfplan.Plan, err error) {
	err = t.step(doing, func() error {
		plan, err = t.runner.Plan(ctx)
		return err
	})
	return plan, err
}

func (t *trial) apply(ctx context.Context, plan *tfplan.Plan) error {
	t.applied = true
	var outputs tfplan.Outputs
	err := t.step("Applying", func() (err error) {
		outputs, err = t.runner.Apply(ctx, plan)
		return err
	})
	if err != nil {
		return err
	}
	return writeOutputs(t.out, outputs)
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
func (t *trial) finish(ctx context.Context, keep bool) error {
	if t.applied && !keep {
		return t.step("Destroying", t.runner.Close)
	}
	if err := t.runner.Close(); err != nil || !keep {
		return err
	}
	// An empty sandbox is not kept, and then the listing fails.
	if _, err := tfrunner.Sweep(ctx, tfrunner.SweepOptions{DryRun: true, IDs: []string{t.runner.ID()}}); err == nil {
		t.progress.printf("Kept the sandbox. To destroy it, run: tfrunner sweep %s", t.runner.ID())
	}
	return nil
}
