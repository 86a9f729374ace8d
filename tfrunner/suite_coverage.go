package tfrunner

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A suiteCoverage records what a suite's runs exercise. A nil one does nothing.
type suiteCoverage struct {
	in        *inputs
	profile   *cover.Profile
	recorders map[string]*cover.Recorder // by the directory of the module that runs name
	failure   error
}

func (r *Runner) newSuiteCoverage(in *inputs) *suiteCoverage {
	if in.coverage == nil {
		return nil
	}
	return &suiteCoverage{in: in, profile: (*cover.Profile)(r.cfg.Coverage), recorders: map[string]*cover.Recorder{in.tree.Dir: in.coverage}}
}

func (c *suiteCoverage) err() (err error) {
	if c == nil {
		return nil
	}
	for _, recorder := range c.recorders {
		err = errors.Join(err, recorder.Err())
	}
	return errors.Join(c.failure, err)
}

// recorder returns the one for the module of a run, or nil for a remote module.
func (c *suiteCoverage) recorder(run source.Run) *cover.Recorder {
	if run.Call == "" {
		return c.in.coverage
	}
	called := c.in.tree.Calls[run.Call]
	if called == nil {
		return nil
	}
	if _, made := c.recorders[called.Dir]; !made {
		relative, _ := filepath.Rel(c.in.tree.Dir, called.Dir)
		recorder, err := cover.NewRecorder(c.profile, c.in.tree.Target(run), filepath.Join(c.in.home(), relative))
		c.recorders[called.Dir], c.failure = recorder, errors.Join(c.failure, err)
	}
	return c.recorders[called.Dir]
}

// record takes in one message about a run.
func (c *suiteCoverage) record(file *source.TestFile, run source.Run, m suite.Message) {
	if c == nil {
		return
	}
	switch recorder := c.recorder(run); m.Kind {
	case suite.Planned, suite.Applied:
		parse := tfplan.Parse
		if m.Kind == suite.Applied {
			parse = tfplan.ParseState
		}
		plan, err := parse(m.Document)
		if err != nil {
			c.failure = fmt.Errorf("measure the coverage of %s/%s: %w", file.Name, run.Name, err)
			return
		}
		if recorder.PlannedWith(plan, c.given(file, run)); m.Kind == suite.Applied {
			recorder.Applied(plan)
		}
	case suite.Diagnosed:
		recorder.Rejected(m.Diagnostic.Detail)
	case suite.RunEnded:
		verdict := testStatusOf(m.Status)
		for _, assert := range run.OfType("assert") {
			if condition := assert.Attrs["condition"]; condition != nil && (verdict == TestPassed || verdict == TestFailed) {
				recorder.Asserted(condition.Expr)
			}
		}
		if expected := run.Attrs["expect_failures"]; expected != nil && verdict == TestPassed {
			for _, name := range variablesIn(expected.Expr) {
				recorder.RejectedVariable(name, c.given(file, run))
			}
		}
	}
}

// given returns the variables that are set for a run. One whose value only the engine knows is unknown.
func (c *suiteCoverage) given(file *source.TestFile, run source.Run) map[string]cty.Value {
	given := map[string]cty.Value{}
	scope := static.Root(c.in.tree, c.in.vars.Render(tfvars.JSON))
	for _, v := range c.in.vars.Variables() {
		if v.Origin.Layer != tfvars.FromDefault {
			given[v.Name] = scope.Named("var", v.Name)
		}
	}
	for _, block := range slices.Concat(file.OfType("variables"), run.OfType("variables")) {
		for name, attr := range block.Attrs {
			value, diags := attr.Expr.Value(nil)
			if given[name] = value; diags.HasErrors() {
				given[name] = cty.DynamicVal
			}
		}
	}
	return given
}

// variablesIn returns the names of the variables in a list of references.
func variablesIn(list hcl.Expression) (names []string) {
	items, _ := hcl.ExprList(list)
	for _, item := range items {
		reference, _ := hcl.AbsTraversalForExpr(item)
		if steps := static.Names(reference); len(steps) == 2 && steps[0] == "var" {
			names = append(names, steps[1])
		}
	}
	return names
}
