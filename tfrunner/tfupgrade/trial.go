package tfupgrade

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A caller is an input of the module, or an example.
type caller struct {
	Caller
	input   inputs.Input
	example *example
	goals   []*goal // that it aims at
	mends   int     // the callers that failed on the way to it
	trial   bool    // it serves only to shrink another

	// These are set once it has been tried.
	oldErr error           // why the old release does not apply
	failed bool            // one of the releases fails
	shows  map[string]bool // the keys of its findings
}

// size orders callers from the smallest. An example is larger than any input.
func (by *caller) size() int {
	if by.example != nil {
		return 1 << 30
	}
	text, _ := by.input.Values().Render(tfvars.JSON)
	return len(by.input)<<16 + len(text)
}

// An outcome is what Terraform made of a caller. What it did not get to is nil.
type outcome struct {
	*caller
	created *tfplan.Plan // the old release's first plan
	upgrade *tfplan.Plan // the new release's, which may be partial
	again   *tfplan.Plan // the old release's second
	settled *tfplan.Plan // the new release's second, if its first leaves an output unknown

	errs      []error      // of the new release
	edited    []string     // the variables for which the new release did not get what the old one did
	old, next *source.Tree // as initialized, if they call modules that have to be installed
}

// tryAll tries callers side by side, and judges them in order.
func (c *check) tryAll(ctx context.Context, callers []*caller) ([]*outcome, error) {
	outcomes := make([]*outcome, len(callers))
	group, inGroup := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1) // each waits for a part of its time
	for i, by := range callers {
		outcomes[i] = &outcome{caller: by}
		group.Go(func() error { return c.try(inGroup, outcomes[i], i) })
	}
	if err := group.Wait(); err != nil || ctx.Err() != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	for _, out := range outcomes {
		if out.old != nil && out.next != nil {
			if err := c.use(out.old, out.next); err != nil {
				return nil, err
			}
		}
		c.judge(out)
		c.changing = out.upgrade != nil && changesWhatExists(out.upgrade)
		if c.judged++; c.OnProgress != nil {
			c.OnProgress(c.result.Module, c.judged)
		}
	}
	return outcomes, nil
}

// try applies the old release and plans the new one, for the caller at a place in its batch. Their failures are part of the outcome.
func (c *check) try(ctx context.Context, out *outcome, place int) (err error) {
	module := func(dir string, in inputs.Input) tfrunner.Module {
		return tfrunner.Module{Dir: dir, Vars: append(slices.Clip(c.cfg.Vars), in.Values())}
	}
	given := out.input
	old, next := module(c.origin.dir, given), module(c.module, given)
	if e := out.example; e != nil {
		old.Dir, next.Dir, out.edited = e.tree.Dir, e.staged, e.edited
	} else {
		given, out.edited = c.adapt(given)
		next = module(c.module, given)
	}
	r, done, err := c.open(ctx, out.caller, place, old)
	defer func() { err = errors.Join(err, done()) }()
	if err == nil {
		out.created, err = r.Plan(ctx)
	}
	if err == nil {
		_, err = r.Apply(ctx, out.created)
	}
	if out.oldErr = err; err != nil {
		return nil //nolint:nilerr // it is part of the outcome
	}

	plan := func(m tfrunner.Module, options ...tfrunner.PlanOption) (*tfplan.Plan, error) {
		if err := r.SetModule(ctx, m); err != nil {
			return nil, err
		}
		return r.Plan(ctx, options...)
	}
	if out.old = c.installed(r, out); c.changing { // now it costs less than after another change of module
		out.again, _ = r.Plan(ctx) // else it is tried again if it is needed
	}
	for {
		if out.upgrade, err = plan(next, tfrunner.EvenIfFailed()); err == nil {
			break
		}
		out.errs = append(out.errs, err)
		mended := c.replaceRefused(out, err)
		if len(mended) == 0 {
			break
		}
		given = given.With(mended)
		next = module(c.module, given)
	}
	if out.upgrade == nil {
		return nil
	}
	out.next = c.installed(r, out)
	if !changesWhatExists(out.upgrade) {
		return nil
	}
	if out.again == nil {
		out.again, _ = plan(old) // without it, every change counts
	}
	if out.example != nil || out.upgrade.Errored || !c.hidesAnOutput(out.upgrade) {
		return nil
	}
	if again, err := plan(next); err == nil {
		if _, err = r.Apply(ctx, again); err == nil { // or else the output stays untested
			out.settled, _ = r.Plan(ctx)
		}
	}
	return nil
}

// adapt returns an input as a caller would write it for the new release, and the variables that this had to edit.
func (c *check) adapt(in inputs.Input) (adapted inputs.Input, edited []string) {
	adapted = c.added.With(nil)
	for name := range c.added {
		if c.old.sites["var."+name] == nil {
			edited = append(edited, name)
		}
	}
	for name, value := range in {
		site := c.next.sites["var."+name]
		if site == nil {
			edited = append(edited, name)
		} else if adapted[name] = value; !value.IsNull() && value.CanIterateElements() && site.Variable.Convert(value).IsWhollyKnown() {
			adapted[name] = site.Variable.Convert(value) // Terraform drops an attribute that the type lacks, where tfvars would object
		}
	}
	return adapted, edited
}

// replaceRefused returns other values for the variables that the new release has refused, so that these hide nothing.
func (c *check) replaceRefused(out *outcome, err error) inputs.Input {
	mended := inputs.Input{}
	for _, d := range diagnostics(err) {
		if site := c.next.sites["var."+d.Variable]; site != nil && out.example == nil && !slices.Contains(out.edited, d.Variable) {
			if site.Variable.Default.IsKnown() {
				mended[d.Variable] = site.Variable.Default
			} else if !slices.Contains(c.programInputs, d.Variable) || c.feedsAProgram(out.caller) {
				mended[d.Variable] = c.next.space.Example(d.Variable)
			}
		}
	}
	out.edited = append(out.edited, mended.Names()...)
	return mended
}

// installed returns the runner's whole configuration, for the first caller of a module that calls remote ones.
func (c *check) installed(r *tfrunner.Runner, out *outcome) *source.Tree {
	if out.example != nil || len(c.result.Callers) > 0 || c.old.calls[nil] == nil && c.next.calls[nil] == nil {
		return nil
	}
	tree, _ := source.LoadTree(r.Dir(), source.Options{Tofu: c.tofu}) // without it, each remote module counts as one block
	return tree
}

func changesWhatExists(plan *tfplan.Plan) bool {
	return slices.ContainsFunc(plan.OutputChanges(), func(o tfplan.OutputChange) bool { return o.Action == tfplan.Update }) ||
		slices.ContainsFunc(plan.Resources(), func(c *tfplan.Change) bool {
			return c.Action == tfplan.Update || c.Destroys() && c.Remains() || c.Guess != "" && c.Action != tfplan.Create
		})
}

// hidesAnOutput reports whether the type of an output that has changed is known only after an apply.
func (c *check) hidesAnOutput(plan *tfplan.Plan) bool {
	for name, value := range plan.Outputs() {
		if !value.IsKnown() && c.reaching["output."+name] != nil {
			return true
		}
	}
	return false
}

// diagnostics returns the errors that Terraform reported, if err is its failure. They are sorted, since its own order varies.
func diagnostics(err error) []tfrunner.Diagnostic {
	failed, ok := errors.AsType[*tfrunner.Error](err)
	if !ok {
		return nil
	}
	all := slices.DeleteFunc(slices.Clone(failed.Diagnostics), func(d tfrunner.Diagnostic) bool { return d.Severity != tfrunner.SeverityError })
	if failed.Command != "init" { // whose first error is the cause
		slices.SortStableFunc(all, func(a, b tfrunner.Diagnostic) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Address, b.Address))
		})
	}
	return all
}

func failedToInit(err error) bool {
	failed, ok := errors.AsType[*tfrunner.Error](err)
	return ok && failed.Command == "init"
}
