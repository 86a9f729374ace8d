package suite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// judge gives each run of a file its plan, if plans are wanted. It fails those that break a rule, or whose assertions cannot tell.
func (j Job) judge(f *FileResult) {
	if !j.wantsPlans() && !j.doubtsAssertions() {
		return
	}
	states := map[string][]byte{} // the last of each that the file has, by its key
	marked := mockset.Runs{}
	for i, block := range f.Source.Runs {
		run := &f.Runs[i]
		if run.Status != Passed && run.Status != Failed {
			continue
		}
		plan, err := j.planOf(block, run.document, states)
		if err == nil {
			variables := given(j.Tree, j.Variables.Root, f.Source, block)
			reliances := j.Sandbox.Mocks().MarkRun(plan, j.Tree, j.Terraform.Tofu, f.Source, block, func(name string) (cty.Value, bool) {
				value, set := variables[name]
				return value, set
			}, j.Variables.MadeUp, marked)
			if doubtActions(plan, block); run.Status == Passed {
				f.noteReliances(i, reliances)
			}
		}
		if j.wantsPlans() {
			run.Plan = plan
		}
		if j.Rules == nil || isRejected(block) && (!block.Applies() || run.document == nil) { // its plan is partial, and nobody could apply it
			continue
		}
		line := block.DefRange.Start.Line
		if err != nil {
			f.note(i, line, "error", "Rules not checked", err)
			continue
		}
		for _, result := range j.Rules.Results(plan) {
			f.note(i, line, "error", fmt.Sprintf("Rule %q failed", result.Name), result.Err)
			f.note(i, line, "warning", fmt.Sprintf("Rule %q warns", result.Name), result.Warning)
		}
	}
}

// noteReliances fails a run whose assertion a made-up value has decided, and warns of the others that it has read.
// It warns of the module's own conditions too, which the run does not ask for unless it expects them to fail.
func (f *FileResult) noteReliances(run int, reliances []mockset.Reliance) {
	var read []string
	var line, failed int
	for _, r := range reliances {
		switch {
		case r.Of != "":
			severity := "warning"
			if r.Decides {
				severity = "error"
			}
			f.note(run, r.Line, severity, "Condition cannot tell", fmt.Errorf("that of %s rests on a mock's value: %s", r.Of, r.Advice()))
		case r.Decides && r.Line != failed:
			f.note(run, r.Line, "error", "Assertion cannot tell", fmt.Errorf("it passes only on a mock's value: %s", r.Advice()))
			failed = r.Line
		case !r.Decides && !slices.Contains(read, r.String()):
			read, line = append(read, r.String()), cmp.Or(line, r.Line)
		}
	}
	if slices.Sort(read); read != nil {
		f.note(run, line, "warning", "Assertions read made-up values", fmt.Errorf("the mock made up %s; stub what matters to the test", strings.Join(read, ", ")))
	}
}

// note adds a finding about one run, unless it is nil. An error fails the run.
func (f *FileResult) note(run, line int, severity, summary string, finding error) {
	if finding == nil {
		return
	}
	d := engine.Diagnostic{Severity: severity, Summary: summary, Detail: finding.Error()}
	d.Range.Filename, d.Range.Start.Line = f.Name, line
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
	if key := stateKey(run); run.Applies() {
		before := states[key]
		states[key] = document
		if document, err = planBetween(before, document); err != nil {
			return nil, err
		}
	}
	plan, err := tfplan.Parse(document, planoption.Loaded(j.Tree.Target(run)), tfplan.Secrets(j.Observer.Secrets()...))
	if err != nil {
		return nil, err
	}
	plan.Incomplete = planOption(run, "target") != nil
	return plan, nil
}

// doubtActions marks the objects that a run may have replaced, although they have kept their ids. One that
// has kept all its values can have been replaced only on request, or for the sake of another that has changed.
func doubtActions(plan *tfplan.Plan, run source.Run) {
	if !run.Applies() {
		return
	}
	var causes []string
	for _, c := range plan.Changes() {
		if block := c.Address.Block().String(); c.Remains() && !slices.Contains(causes, block) {
			causes = append(causes, block)
		}
	}
	var dependents []tfaddr.Address
	graph, err := plan.Graph()
	if err == nil && causes != nil {
		dependents, err = graph.AllDependents(causes...)
	}
	requested := requestedReplacements(run)
	for _, c := range plan.Resources() {
		block := c.Address.Block()
		mayFollow := slices.Contains(dependents, block) || err != nil && causes != nil || slices.Contains(requested, block.Type+"."+block.Name)
		if c.Action == tfplan.Update || c.Action == tfplan.NoOp && block.Mode == tfaddr.Managed && mayFollow {
			c.Guess = "the engine shows only the state after an apply, and a replacement may keep its id; put a run with `command = plan` in its place"
		}
	}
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
