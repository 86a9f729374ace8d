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
// sandbox's state and its journal, and is destroyed with it. It may import nothing real, and
// create nothing real from a module that looks deployed.
func (r *Runner) Handover(ctx context.Context) (Handover, error) {
	return inSandbox(ctx, r, errors.New("only a sandbox can be handed over"), func(ctx context.Context, s *sandboxed) (Handover, error) {
		tf, err := r.ready(ctx)
		if err != nil {
			return Handover{}, err
		}
		env, err := s.Handover(ctx, r.inputs.Load().forSandbox(), tf)
		return Handover{Binary: tf.Binary, Dir: tf.Dir, VarFile: tf.VarFile, Env: env}, err
	})
}
