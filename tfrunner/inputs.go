package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/load"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Module names a root module and its variables, as the fields of the same names in [Config] do.
type Module struct {
	Dir  string
	FS   fs.FS
	Vars []tfvars.Source
}

// inputs is what the next commands run on. It never changes.
type inputs struct {
	*load.Inputs
	coverage *cover.Recorder // nil unless it is measured
	warnings []Diagnostic
}

// Vars returns the module's variables, each with its value and where that came from.
func (r *Runner) Vars() *tfvars.Set { return r.inputs.Load().Variables }

// Home returns the directory by which the caller knows the root module, and under which reports name its files.
// For a Terragrunt unit with a local source it is that source, and for a module in an FS its path there.
func (r *Runner) Home() string { return r.inputs.Load().Home() }

// SetVars lays more sources over the present ones, for the plans that follow. Earlier plans go stale.
func (r *Runner) SetVars(ctx context.Context, sources ...tfvars.Source) error {
	return r.setVars(ctx, func(present []tfvars.Source) []tfvars.Source { return slices.Concat(present, sources) })
}

// ResetVars is [Runner.SetVars] over Config.Vars alone: it drops the sources that were set since.
func (r *Runner) ResetVars(ctx context.Context, sources ...tfvars.Source) error {
	return r.setVars(ctx, func([]tfvars.Source) []tfvars.Source { return slices.Concat(r.cfg.Vars, sources) })
}

func (r *Runner) setVars(ctx context.Context, change func(present []tfvars.Source) []tfvars.Source) error {
	return r.do(ctx, func(ctx context.Context) error {
		present := r.inputs.Load()
		m := present.Module
		m.Vars = change(m.Vars)
		if present.HasVariableSources() {
			return r.load(ctx, m)
		}
		in, err := r.loader.Resolve(m, present.Tree)
		if err != nil {
			return loadError(err)
		}
		return r.use(in, present.coverage)
	})
}

// SetModule puts another module, or another version of this one, on a sandbox's state, to test an
// upgrade. Nil Vars keeps the present ones. Teardown uses whichever module was applied last.
func (r *Runner) SetModule(ctx context.Context, m Module) error {
	if r.sandbox() == nil {
		return errors.New("only a sandbox can change its module")
	}
	return r.do(ctx, func(ctx context.Context) error {
		if m.Vars == nil {
			m.Vars = r.inputs.Load().Vars
		}
		return r.load(ctx, load.Module{Dir: m.Dir, FS: m.FS, Vars: m.Vars})
	})
}

// newLoader returns the loader of c's module, and the observer that keeps its secrets.
func (c Config) newLoader() (*load.Loader, *observer) {
	obs := newObserver(c)
	return &load.Loader{
		Env: c.Env, Binary: c.Binary, Logger: obs.logger, Mocks: mockSpecs(c.Mocks),
		TestDir: c.Suite.directory(), Secrets: obs, Applied: c.appliedUnits,
	}, obs
}

// appliedUnits returns the states of those among Needs that are Terragrunt units, and have been applied.
func (c Config) appliedUnits(ctx context.Context) (map[string]terragrunt.Applied, error) {
	applied := map[string]terragrunt.Applied{}
	for _, other := range c.Needs {
		if other == nil || other.inputs.Load().Unit == nil {
			continue
		}
		state, err := inTurn(ctx, other, other.place.state)
		if err != nil {
			return nil, fmt.Errorf("use Config.Needs: %w", err)
		}
		if state.Lineage == "" {
			continue
		}
		marked, err := other.markedOutputs(ctx)
		if err != nil {
			return nil, fmt.Errorf("use Config.Needs: %w", err)
		}
		applied[other.inputs.Load().Dir] = terragrunt.Applied{State: state, Marked: marked}
	}
	return applied, nil
}

// markedOutputs returns a sandbox's outputs with the marks of what is made up, or nil if nothing can be.
func (r *Runner) markedOutputs(ctx context.Context) (tfplan.Outputs, error) {
	outputs, err := inTurn(ctx, r, func(context.Context) (tfplan.Outputs, error) { return r.settled, nil })
	if err != nil || outputs != nil || len(r.Mocked())+len(r.inputs.Load().MadeUp()) == 0 {
		return outputs, err
	}
	state, err := r.State(ctx)
	return state.Outputs(), err
}

// load reads a module and its variables, and hands them to the place.
func (r *Runner) load(ctx context.Context, m load.Module) error {
	m, err := r.loader.Locate(ctx, m)
	if err != nil {
		return err
	}
	tree, err := r.loader.Read(ctx, m)
	if err != nil {
		return loadError(err)
	}
	in, err := r.loader.Resolve(m, tree)
	if err != nil {
		return loadError(err)
	}
	coverage, err := r.cfg.recorder(in)
	if err != nil {
		return err
	}
	r.tree = nil
	return errors.Join(r.use(in, coverage), r.place.receive(in))
}

// recorder returns what records the coverage of a module that has just been read. It is nil unless that is wanted.
func (c Config) recorder(in *load.Inputs) (*cover.Recorder, error) {
	return cover.NewRecorder(cover.In(c.Coverage), in.Tree.WithoutSuite(), in.Home())
}

// use makes in the inputs of the commands that follow.
func (r *Runner) use(in *load.Inputs, coverage *cover.Recorder) error {
	var warnings []Diagnostic
	if in.Unit != nil {
		for _, text := range in.Unit.Warnings {
			warnings = append(warnings, Diagnostic{Severity: SeverityWarning, Summary: "Terragrunt: " + r.obs.Mask(text)})
		}
	}
	warnings = append(warnings, fromProblems(SeverityWarning, in.Warnings)...)
	r.plans.expire()
	r.inputs.Store(&inputs{in, coverage, warnings})
	r.setWarnings(warnings)
	r.obs.diagnose("load", warnings)
	if r.sandbox() == nil && checkout.Hosted(in.Tree.Module) {
		return r.writeVariables(r.private(varFileName), checkout.ExplicitVariables(in.Variables))
	}
	return r.writeVariables(r.private(varFileName), in.AllVariables())
}

// writeVariables writes a variable file for the next commands. One with ephemeral values stays off the disk.
func (r *Runner) writeVariables(path string, content []byte) (err error) {
	if r.inputs.Load().Ephemeral != nil {
		err = r.secretFiles.Write(path, content)
	} else {
		r.secretFiles.Remove(path)
		err = os.WriteFile(path, content, 0o600)
	}
	if err != nil {
		return fmt.Errorf("render variables: %w", err)
	}
	return nil
}
