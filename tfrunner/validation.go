package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/varcheck"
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
func ValidateVars(ctx context.Context, cfg Config, inputs ...tfvars.Source) (_ []Verdict, err error) {
	if cfg, err = cfg.settled(); err != nil {
		return nil, err
	}
	if cfg, err = cfg.withUnit(ctx); err != nil {
		return nil, err
	}
	env, err := sandboxEnv(cfg.Env)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "tfrunner-validate-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	reader := moduleReader{cfg: cfg, scratch: scratch, obs: newObserver(cfg), binary: new(install.Binary)}
	tree, err := reader.read(ctx, Module{Dir: cfg.Dir, FS: cfg.FS, unit: cfg.unit})
	if err != nil {
		return nil, err
	}
	table := varcheck.NewTable(tree)
	verdicts, sets, rows := make([]Verdict, len(inputs)), make([]*tfvars.Set, len(inputs)), make([]varcheck.Input, len(inputs))
	for i, input := range inputs {
		in, err := reader.resolve(Module{Vars: append(slices.Clone(cfg.Vars), input), unit: cfg.unit}, tree)
		if mistakes, ok := errors.AsType[*Error](err); ok {
			verdicts[i].Errors = mistakes.Diagnostics
			continue
		}
		if sets[i] = in.vars; err == nil {
			rows[i], err = table.Add(in.vars, len(cfg.Vars)+1)
		}
		if err != nil {
			return nil, fmt.Errorf("validate input %d: %w", i+1, err)
		}
	}

	err = table.Run(ctx, varcheck.Options{Terraform: engine.Terraform{Binary: reader.binary.Path, Env: env}, Scratch: scratch, Include: cfg.Include})
	if failed, ok := errors.AsType[*engine.Error](err); ok {
		return nil, reader.obs.maskedError("plan", failed)
	} else if err != nil {
		return nil, err
	}
	coverage, err := newRecorder(cfg, Module{Dir: cfg.Dir, FS: cfg.FS, unit: cfg.unit}, tree)
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		for _, failure := range row.Failures() {
			coverage.Rejected(failure.Detail)
			verdicts[i].Errors = append(verdicts[i].Errors, rejection(failure, tree, sets[i], reader.obs))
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
		d.Detail = failure.Literal + obs.mask(strings.TrimPrefix(failure.Detail, failure.Literal))
	}
	d.nameSubject(tree, raw, vars)
	return d
}
