package tfrunner

import (
	"errors"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// recorder returns what records the coverage of a module that has just been read. It is nil unless that is wanted.
func (r *Runner) recorder(in *inputs) (*cover.Recorder, error) {
	if present := r.inputs.Load(); present != nil && present.tree == in.tree {
		return present.coverage, nil
	}
	return newRecorder(r.cfg, in.Module, in.tree)
}

func newRecorder(cfg Config, m Module, tree *source.Tree) (*cover.Recorder, error) {
	in := inputs{Module: m, tree: tree}
	return cover.NewRecorder((*cover.Profile)(cfg.Coverage), tree.WithoutSuite(), in.home())
}

// recordChecks is an option for parsing a plan or a state, with which the blocks that checks name are recorded.
func (r *Runner) recordChecks(o *bridge.PlanOptions) { o.OnSelect = r.inputs.Load().coverage.Checked }

// recordRejections records the validation blocks that err comes from.
func recordRejections(coverage *cover.Recorder, err error) {
	if failed, ok := errors.AsType[*Error](err); ok {
		for _, d := range failed.Diagnostics {
			coverage.Rejected(d.Detail)
		}
	}
}
