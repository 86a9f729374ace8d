package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Verdict says whether a module accepts one input.
type Verdict struct {
	// Errors holds the reasons for rejecting the input, and is empty if it was accepted.
	Errors []Diagnostic
}

// Accepted reports whether nothing was wrong with the input.
func (v Verdict) Accepted() bool { return len(v.Errors) == 0 }

// String gives "accepted", or "rejected" and the reasons.
func (v Verdict) String() string {
	if v.Accepted() {
		return "accepted"
	}
	return "rejected" + list(v.Errors)
}

// ValidateVars returns a verdict on each of the inputs, laid by itself over cfg.Vars. An input is rejected
// if it does not resolve, or if it fails a validation block of the root module, which Terraform evaluates.
//
// One Terraform process judges up to 250 different values. It is given only variables and the locals that they
// use, so it needs no init, provider or credentials. A validation that does need a provider or a child module
// is left out, and it is an error for an input to set a variable that such a validation reads.
func ValidateVars(ctx context.Context, cfg Config, inputs ...tfvars.Source) (_ []Verdict, err error) {
	if cfg, err = cfg.settled(); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "tfrunner-validate-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	r := newRunner(cfg, scratch) // it has no place, and only reads
	tree, err := r.readModule(ctx, Module{Dir: cfg.Dir, FS: cfg.FS})
	if err != nil {
		return nil, err
	}
	table := &table{Runner: r, module: tree, rules: rulesOf(tree.Module), known: map[string]*trial{}}
	rows := make([]row, len(inputs))
	for i, input := range inputs {
		if rows[i], err = table.add(input); err != nil {
			return nil, fmt.Errorf("validate input %d: %w", i+1, err)
		}
	}
	for trials := range slices.Chunk(table.trials, maxTrials) {
		if err := table.judge(ctx, trials); err != nil {
			return nil, err
		}
	}
	verdicts := make([]Verdict, len(rows))
	for i, row := range rows {
		verdicts[i] = table.verdict(row)
	}
	return verdicts, nil
}

// A table holds the trials that some inputs call for. Inputs that give a rule the same values share a trial.
type table struct {
	*Runner
	module *source.Tree
	rules  []*rule

	trials []*trial
	known  map[string]*trial // by rule and values
}

// A trial is one rule with one set of values.
type trial struct {
	*rule
	values []string     // in HCL, for each of the rule's variables
	errors []Diagnostic // as Terraform gave them, but placed in the real module
}

// A row is one input.
type row struct {
	vars     *tfvars.Set
	mistakes []Diagnostic // that kept it from resolving
	trials   []*trial
}

func (t *table) add(input tfvars.Source) (row, error) {
	in, err := t.resolve(Module{Vars: append(slices.Clone(t.cfg.Vars), input)}, t.module)
	if failed, ok := errors.AsType[*Error](err); ok {
		return row{mistakes: failed.Diagnostics}, nil
	} else if err != nil {
		return row{}, err
	}

	added, revealed := row{vars: in.vars}, in.vars.Reveal()
	for _, rule := range t.rules {
		var values []string
		for _, name := range rule.variables {
			v, _ := revealed.Variable(name)
			if rule.needs != "" && v.Origin.Position == len(t.cfg.Vars)+1 {
				return row{}, fmt.Errorf("it sets %s, but the validation of %s uses %s, which takes a real plan", name, rule.variables[0], rule.needs)
			}
			values = append(values, v.Value.String())
		}
		if rule.needs == "" {
			added.trials = append(added.trials, t.trial(rule, values))
		}
	}
	return added, nil
}

func (t *table) trial(rule *rule, values []string) *trial {
	key := fmt.Sprintf("%s%q", rule.variables[0], values)
	if t.known[key] == nil {
		t.known[key] = &trial{rule: rule, values: values}
		t.trials = append(t.trials, t.known[key])
	}
	return t.known[key]
}

func (t *table) verdict(row row) Verdict {
	v := Verdict{Errors: row.mistakes}
	for _, trial := range row.trials {
		for _, d := range trial.errors {
			trial.blocks.attribute(&d, row.vars)
			if !slices.Contains(v.Errors, d) { // a variable that several rules read fails in each
				v.Errors = append(v.Errors, d)
			}
		}
	}
	return v
}
