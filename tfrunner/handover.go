package tfrunner

import (
	"context"
	"errors"
)

// A Handover is what another tool needs to run Terraform in a sandbox, until the sandbox's module
// changes or it is destroyed. It holds secrets.
type Handover struct {
	Binary  string
	Dir     string            // initialized, and set to use the sandbox's state
	VarFile string            // to pass as -var-file
	Env     map[string]string // the whole environment
}

// Handover lets another tool run Terraform in a sandbox. What that tool applies joins the
// sandbox's state and is destroyed with it, but a create of its that is cut off goes unreported.
func (r *Runner) Handover(ctx context.Context) (Handover, error) {
	s, ok := r.place.(*sandbox)
	if !ok {
		return Handover{}, errors.New("only a sandbox can be handed over")
	}
	return inTurn(ctx, r, func(ctx context.Context) (Handover, error) {
		tf, err := r.ready(ctx)
		if err != nil {
			return Handover{}, err
		}
		if len(r.tree.OfType("import")) > 0 {
			return Handover{}, errors.New("a module with import blocks cannot be handed over: teardown would not know which objects to spare")
		}
		if err := s.refuseDeployed(r.inputs.Load()); err != nil {
			return Handover{}, err
		}
		if err := s.arm(r.inputs.Load()); err != nil {
			return Handover{}, err
		}
		return Handover{Binary: tf.Binary, Dir: tf.Dir, VarFile: tf.VarFile, Env: tf.Env}, nil
	})
}
