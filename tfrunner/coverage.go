package tfrunner

import (
	"context"
	"errors"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// Home returns the directory by which the caller knows the root module, and under which reports name its files.
// For a Terragrunt unit with a local source it is that source, and for a module in an FS its path there.
func (r *Runner) Home() string { return r.inputs.Load().home() }

// recorder returns what records the coverage of a module that has just been read. It is nil unless that is wanted.
func (r *Runner) recorder(in *inputs) (*cover.Recorder, error) {
	if present := r.inputs.Load(); present != nil && present.tree == in.tree {
		return present.coverage, nil
	}
	return newRecorder(r.cfg, in.Module, in.tree)
}

func newRecorder(cfg Config, m Module, tree *source.Tree) (*cover.Recorder, error) {
	in := inputs{Module: m, tree: tree}
	return cover.NewRecorder(cover.In(cfg.Coverage), tree.WithoutSuite(), in.home())
}

// learnSchemas tells the recorder, after init, which arguments are sensitive. If the schemas cannot be read, it masks them all.
func (r *Runner) learnSchemas(ctx context.Context, in *inputs) {
	if in.coverage == nil {
		return
	}
	tf, err := r.place.terraform(in)
	if err != nil {
		return
	}
	tf, done := r.place.forPlan(ctx, tf)
	defer done()
	data, _ := tf.Capture(ctx, tf.WithVars(schema.ListingArgs()...)...)
	if schemas, err := schema.ParseListing(data); err == nil {
		in.coverage.Learn(schemas, r.tree)
	}
}

// recordChecks is an option for parsing a plan or a state, with which the blocks that checks name are recorded.
func (r *Runner) recordChecks(o *planoption.Set) { o.OnSelect = r.inputs.Load().coverage.Checked }

// recordRejections records the validation blocks that err comes from.
func recordRejections(coverage *cover.Recorder, err error) {
	if failed, ok := errors.AsType[*Error](err); ok {
		for _, d := range failed.Diagnostics {
			coverage.Rejected(d.Detail)
		}
	}
}
