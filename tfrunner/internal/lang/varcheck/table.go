// Package varcheck has Terraform evaluate a module's validation blocks for many inputs at once.
//
// Each variable's validation is cut out as a small module, a rule, with the variables and locals
// that it uses. One plan of a root module that calls those needs no init, provider or credentials.
package varcheck

import (
	"context"
	"fmt"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// maxChecks is the number of checks for one process. Terraform's time is quadratic in it.
const maxChecks = 250

// A Table holds the checks that some inputs call for. Inputs that give a rule the same values share a check.
type Table struct {
	tree  *source.Tree
	rules []*rule

	checks []*check
	known  map[string]*check // by rule and values
}

// A check is one rule with one set of values.
type check struct {
	*rule
	values   []string // in HCL, for each of the rule's variables
	failures []Failure
}

// An Input is one row of a [Table].
type Input struct{ checks []*check }

// A Failure is an error that Terraform found, placed in the real module. Nothing in it is masked.
type Failure struct {
	engine.Diagnostic // with no file name if it is at the place where the value was set

	// Literal is the start of Detail if the module spells that out, so that it holds no secret.
	Literal string
}

// NewTable returns an empty table for the root module of tree.
func NewTable(tree *source.Tree) *Table {
	return &Table{tree: tree, rules: rulesOf(tree.Module), known: map[string]*check{}}
}

// Add adds the variables of one input, which is the source at that position, counted from 1.
// A rule that needs the whole module is skipped, and it is an error if the input sets a variable that it reads.
func (t *Table) Add(vars *tfvars.Set, position int) (Input, error) {
	var in Input
	revealed := vars.Reveal()
	for _, rule := range t.rules {
		var values []string
		for _, name := range rule.variables {
			v, _ := revealed.Variable(name)
			if rule.needs != "" && v.Origin.Position == position {
				return Input{}, fmt.Errorf("it sets %s, but the validation of %s uses %s, which takes a real plan", name, rule.variables[0], rule.needs)
			}
			values = append(values, v.Value.String())
		}
		if rule.needs == "" {
			in.checks = append(in.checks, t.check(rule, values))
		}
	}
	return in, nil
}

func (t *Table) check(rule *rule, values []string) *check {
	key := fmt.Sprintf("%s%q", rule.variables[0], values)
	if t.known[key] == nil {
		t.known[key] = &check{rule: rule, values: values}
		t.checks = append(t.checks, t.known[key])
	}
	return t.known[key]
}

// Options say how to run a [Table].
type Options struct {
	Terraform engine.Terraform // its Binary and Env
	Scratch   string           // a private directory, which the caller removes
	Include   []string         // more files for rules to read, as in Config.Include
}

// Run evaluates every check. If Terraform fails in any other way than by rejecting values, the error is an [*engine.Error].
func (t *Table) Run(ctx context.Context, o Options) error {
	for checks := range slices.Chunk(t.checks, maxChecks) {
		if err := t.plan(ctx, o, checks); err != nil {
			return err
		}
	}
	return nil
}

// Failures returns the reasons for rejecting the input, once its table has run.
// A variable that several rules read fails in each of them.
func (in Input) Failures() []Failure {
	var all []Failure
	for _, c := range in.checks {
		all = append(all, c.failures...)
	}
	return all
}
