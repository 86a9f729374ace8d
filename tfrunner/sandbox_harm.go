package tfrunner

import (
	"errors"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/guard"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// refuseHarm fails if plan could overwrite what the sandbox did not create.
func (s *sandbox) refuseHarm(in *inputs, plan *tfplan.Plan) error {
	err := guard.CheckFiles(s.copy.Top, s.copy.Dir, plan, s.simulated.mocked)
	if s.r.cfg.AllowDeployed {
		return err
	}
	return errors.Join(err, guard.CheckDeployed(in.tree.Module, s.r.tree, plan, s.simulated.mocked))
}

// refuseDeployed stands in for refuseHarm where another tool makes the plans.
func (s *sandbox) refuseDeployed(in *inputs) error {
	isReal := func(address string) bool { return guard.IsReal(address, s.simulated.mocked) }
	reaches := slices.ContainsFunc(s.simulated.served, isReal) ||
		slices.ContainsFunc(s.installed, func(p initcache.Provider) bool { return isReal(p.Address) })
	if s.r.cfg.AllowDeployed || !reaches {
		return nil
	}
	return guard.RefuseDeployed(guard.Deployed(in.tree.Module))
}
