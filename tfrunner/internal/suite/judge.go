package suite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// judge gives each run of a file its plan, if plans are wanted, and fails those that break a rule.
func (j Job) judge(f *FileResult) {
	if !j.wantsPlans() {
		return
	}
	states := map[string][]byte{} // the last of each that the file has, by its key
	for i, block := range f.Source.Runs {
		run := &f.Runs[i]
		if run.Status != Passed && run.Status != Failed {
			continue
		}
		var err error
		if run.Plan, err = j.planOf(block, run.document, states); j.Rules == nil {
			continue
		}
		if isRejected(block) && (!block.Applies() || run.document == nil) { // its plan is partial, and nobody could apply it
			continue
		}
		if err != nil {
			f.note(i, "error", "Rules not checked", err)
			continue
		}
		for _, result := range j.Rules.Results(run.Plan) {
			f.note(i, "error", fmt.Sprintf("Rule %q failed", result.Name), result.Err)
			f.note(i, "warning", fmt.Sprintf("Rule %q warns", result.Name), result.Warning)
		}
	}
}

// isRejected reports whether a run expects a failure that stops a plan, as that of a check block does not.
func isRejected(run source.Run) bool {
	var expected []hcl.Expression
	if attr := run.Attrs["expect_failures"]; attr != nil {
		expected, _ = hcl.ExprList(attr.Expr)
	}
	return slices.ContainsFunc(expected, func(item hcl.Expression) bool {
		reference, _ := hcl.AbsTraversalForExpr(item)
		return len(reference) > 0 && reference.RootName() != "check"
	})
}

// note adds a finding about one run, unless it is nil. An error fails the run.
func (f *FileResult) note(run int, severity, summary string, finding error) {
	if finding == nil {
		return
	}
	d := engine.Diagnostic{Severity: severity, Summary: summary, Detail: finding.Error()}
	d.Range.Filename, d.Range.Start.Line = f.Name, f.Source.Runs[run].DefRange.Start.Line
	if f.Runs[run].Findings = append(f.Runs[run].Findings, d); severity != "error" {
		return
	}
	if f.Runs[run].Status = Failed; f.Status == Passed {
		f.Status = Failed
	}
}

// planOf returns the plan of a run, from the document that the engine has shown of it.
func (j Job) planOf(run source.Run, document []byte, states map[string][]byte) (_ *tfplan.Plan, err error) {
	if document == nil {
		return nil, errors.New("the engine has shown no plan or state of this run")
	}
	mark := j.Sandbox.Mocks().Mark
	if key := stateKey(run); run.Applies() {
		before := states[key]
		states[key], mark = document, j.Sandbox.Mocks().MarkApplied
		if document, err = planBetween(before, document); err != nil {
			return nil, err
		}
	}
	target := j.Tree.Target(run)
	plan, err := tfplan.Parse(document, planoption.Loaded(target), tfplan.Secrets(j.Observer.Secrets()...))
	if err != nil {
		return nil, err
	}
	mark(plan, target)
	plan.Incomplete = isTargeted(run)
	for _, c := range plan.Resources() {
		if run.Applies() && c.Action == tfplan.Update {
			c.Guess = "the engine shows only the state after an apply, and a replacement may keep its id; put a run with `command = plan` in its place"
		}
	}
	return plan, nil
}

func isTargeted(run source.Run) bool {
	return slices.ContainsFunc(run.OfType("plan_options"), func(b *source.Block) bool { return b.Attrs["target"] != nil })
}

// stateKey returns the name of the state that a run works on, among those of its file.
func stateKey(run source.Run) string {
	if run.Attrs["state_key"] != nil || run.Call == "" {
		return run.Literal("state_key")
	}
	return run.OfType("module")[0].Literal("source")
}

// explain adds to each error of a file's runs the made-up values that it may rest on.
func (j Job) explain(f *FileResult) {
	mocks := j.Sandbox.Mocks()
	for i := range f.Runs {
		for k, d := range f.Runs[i].Diagnostics {
			if d.Severity == "error" {
				f.Runs[i].Diagnostics[k].Detail += mocks.Explain(j.Tree, d.Range.Filename, d.Range.Start.Line, d.Summary+" "+d.Detail)
			}
		}
	}
}
