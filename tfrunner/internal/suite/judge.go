package suite

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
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
		if err != nil && (run.document != nil || block.Attrs["expect_failures"] == nil) { // an input that is rejected has no plan
			f.note(i, "error", "Rules not checked", err)
		}
		if err != nil {
			continue
		}
		for _, result := range j.Rules.Results(run.Plan) {
			f.note(i, "error", fmt.Sprintf("Rule %q failed", result.Name), result.Err)
			f.note(i, "warning", fmt.Sprintf("Rule %q warns", result.Name), result.Warning)
		}
	}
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
	plan, err := tfplan.Parse(document, bridge.Loaded(target), tfplan.Secrets(j.Observer.Secrets()...))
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
	for i, run := range f.Source.Runs {
		for k, d := range f.Runs[i].Diagnostics {
			if d.Severity != "error" {
				continue
			}
			target, message := j.Tree.Target(run), d.Summary+" "+d.Detail
			if filepath.ToSlash(d.Range.Filename) == f.Name {
				f.Runs[i].Diagnostics[k].Detail += mocks.ExplainReads(j.readsAt(f.Source, run, d.Range.Start.Line), message)
			} else if file, err := filepath.Rel(target.Dir, filepath.Join(j.Tree.Dir, d.Range.Filename)); err == nil {
				f.Runs[i].Diagnostics[k].Detail += mocks.Explain(target, file, d.Range.Start.Line, message)
			}
		}
	}
}

// readsAt returns the expression at a line of a run, and those of the outputs that it names, by the module that each is in.
func (j Job) readsAt(file *source.TestFile, run source.Run, line int) map[*source.Tree][]hcl.Expression {
	reads := map[*source.Tree][]hcl.Expression{}
	addOutput := func(of source.Run, name string) {
		target := j.Tree.Target(of)
		for _, output := range target.OfType("output") {
			if value := output.Attrs["value"]; value != nil && output.Labels[0] == name {
				reads[target] = append(reads[target], value.Expr)
			}
		}
	}
	for attr := range run.AllAttrs() {
		if line < attr.Range.Start.Line || line > attr.Range.End.Line {
			continue
		}
		reads[j.Tree.Target(run)] = []hcl.Expression{attr.Expr}
		for _, reference := range attr.Expr.Variables() {
			names := append(static.Names(reference), "", "")
			earlier := slices.IndexFunc(file.Runs, func(other source.Run) bool { return other.Name == names[1] })
			if names[0] == "output" {
				addOutput(run, names[1])
			} else if names[0] == "run" && earlier >= 0 {
				addOutput(file.Runs[earlier], names[2])
			}
		}
	}
	return reads
}
