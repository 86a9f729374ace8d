package suite

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Coverage records what a suite's runs exercise. A nil one does nothing.
type Coverage struct {
	tree      *source.Tree
	vars      *tfvars.Set
	home      string
	recorders map[string]*cover.Recorder // by the directory of the module that runs name
	failure   error
}

// NewCoverage returns one that records where root does, or nil if root is. Root is the recorder
// of the root module of tree, and home the directory by which the caller knows that module.
func NewCoverage(root *cover.Recorder, tree *source.Tree, home string, vars *tfvars.Set) *Coverage {
	if root == nil {
		return nil
	}
	return &Coverage{tree: tree, vars: vars, home: home, recorders: map[string]*cover.Recorder{tree.Dir: root}}
}

// Err returns why some coverage was not recorded.
func (c *Coverage) Err() (err error) {
	if c == nil {
		return nil
	}
	for _, recorder := range c.recorders {
		err = errors.Join(err, recorder.Err())
	}
	return errors.Join(c.failure, err)
}

// recorder returns the one for the module of a run, or nil for a remote module.
func (c *Coverage) recorder(run source.Run) *cover.Recorder {
	if run.Call == "" {
		return c.recorders[c.tree.Dir]
	}
	called := c.tree.Calls[run.Call]
	if called == nil {
		return nil
	}
	if _, made := c.recorders[called.Dir]; !made {
		relative, _ := filepath.Rel(c.tree.Dir, called.Dir)
		recorder, err := c.recorders[c.tree.Dir].Sibling(c.tree.Target(run), filepath.Join(c.home, relative))
		c.recorders[called.Dir], c.failure = recorder, errors.Join(c.failure, err)
	}
	return c.recorders[called.Dir]
}

// record takes in one message about a run.
func (c *Coverage) record(file *source.TestFile, run source.Run, m Message) {
	if c == nil {
		return
	}
	switch recorder := c.recorder(run); m.Kind {
	case Planned, Applied:
		parse := tfplan.Parse
		if m.Kind == Applied {
			parse = tfplan.ParseState
		}
		plan, err := parse(m.Document)
		if err != nil {
			c.failure = fmt.Errorf("measure the coverage of %s/%s: %w", file.Name, run.Name, err)
			return
		}
		plan.Incomplete = planOption(run, "target") != nil
		if recorder.PlannedWith(plan, given(c.tree, c.vars, file, run), overridden(file, run)...); m.Kind == Applied {
			recorder.Applied(plan)
		}
	case Diagnosed:
		recorder.Rejected(m.Diagnostic.Detail)
	case RunEnded:
		for _, assert := range run.OfType("assert") {
			if condition := assert.Attrs["condition"]; condition != nil && (m.Status == Passed || m.Status == Failed) {
				recorder.Asserted(condition.Expr)
			}
		}
		for _, expected := range references(run.Attrs["expect_failures"]) {
			if ref := source.RefOf(expected); ref.Kind == "variable" && m.Status == Passed {
				recorder.RejectedVariable(ref.Name, given(c.tree, c.vars, file, run))
			}
		}
	}
}

// given returns the variables that are set for a run. One whose value only the engine knows is unknown.
func given(tree *source.Tree, vars *tfvars.Set, file *source.TestFile, run source.Run) map[string]cty.Value {
	given := map[string]cty.Value{}
	scope := eval.Root(tree, vars.Render(tfvars.JSON))
	for _, v := range vars.Variables() {
		if v.Origin.Layer != tfvars.FromDefault {
			given[v.Name] = scope.Named(source.Ref{Kind: "variable", Name: v.Name})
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

// overridden returns the module calls that a run replaces with outputs of its own.
func overridden(file *source.TestFile, run source.Run) (calls []string) {
	for _, b := range slices.Concat(file.OfType("override_module"), run.OfType("override_module")) {
		if target := b.Attrs["target"]; target != nil {
			reference, _ := hcl.AbsTraversalForExpr(target.Expr)
			calls = append(calls, strings.Join(namesIn(reference), "."))
		}
	}
	return calls
}
