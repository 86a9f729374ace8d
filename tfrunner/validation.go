package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/varcheck"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/load"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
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
// One Terraform process checks up to 250 different values. It is given only variables and the locals that they
// use, so it needs no init, provider or credentials. A validation that does need a provider or a child module
// is left out, and it is an error for an input to set a variable that such a validation reads.
func ValidateVars(ctx context.Context, cfg Config, inputs ...tfvars.Source) (verdicts []Verdict, err error) {
	if cfg, err = cfg.settled(); err != nil {
		return nil, err
	}
	loader, obs := cfg.newLoader()
	m, err := loader.Locate(ctx, load.Module{Dir: cfg.Dir, FS: cfg.FS})
	if err != nil {
		return nil, err
	}
	obs.readEnv(loader.Env)
	env, err := sandbox.Env(loader.Env)
	if err != nil {
		return nil, err
	}
	if loader.Scratch, err = os.MkdirTemp("", "tfrunner-validate-"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(loader.Scratch)) }()

	tree, err := loader.Read(ctx, m)
	if err != nil {
		return nil, loadError(err)
	}
	table := varcheck.NewTable(tree)
	verdicts, sets, rows := make([]Verdict, len(inputs)), make([]*tfvars.Set, len(inputs)), make([]varcheck.Input, len(inputs))
	for i, input := range inputs {
		m.Vars = append(slices.Clone(cfg.Vars), input)
		in, err := loader.Resolve(m, tree)
		if mistakes, ok := errors.AsType[*tfvars.Error](err); ok {
			verdicts[i].Errors = fromProblems(SeverityError, mistakes.Problems)
			continue
		}
		if sets[i] = in.Variables; err == nil {
			rows[i], err = table.Add(in.Variables, len(cfg.Vars)+1)
		}
		if err != nil {
			return nil, fmt.Errorf("validate input %d: %w", i+1, err)
		}
	}

	err = table.Run(ctx, varcheck.Options{Terraform: engine.Terraform{Binary: loader.Engine.Path, Env: env}, Scratch: loader.Scratch, Include: cfg.Include})
	if err != nil {
		return nil, obs.failure(ctx, "plan", err)
	}
	coverage, err := cfg.recorder(&load.Inputs{Module: m, Tree: tree})
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		for _, failure := range row.Failures() {
			coverage.Rejected(failure.Detail)
			verdicts[i].Errors = append(verdicts[i].Errors, rejection(failure, tree, sets[i], obs))
		}
		verdicts[i].Errors = distinct(verdicts[i].Errors)
	}
	return verdicts, coverage.Err()
}

// rejection masks a failed validation, and names its variable and the place where that was set.
func rejection(failure varcheck.Failure, tree *source.Tree, vars *tfvars.Set, obs *observer) Diagnostic {
	raw := failure.Diagnostic
	raw.Range.Filename = cmp.Or(raw.Range.Filename, varFileName)
	d := obs.masked([]engine.Diagnostic{raw})[0]
	if failure.Literal != "" { // the module's own words are no secret, even if a weak password under test is among them
		d.Detail = failure.Literal + obs.Mask(strings.TrimPrefix(failure.Detail, failure.Literal))
	}
	d.nameSubject(tree, raw, vars)
	return d
}
