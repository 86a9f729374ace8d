package sandbox

import (
	"errors"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// refuseHarm fails if plan could overwrite what the sandbox did not create.
func (s *Sandbox) refuseHarm(m Module, plan *tfplan.Plan) error {
	err := guard.CheckFiles(s.copy.Top, s.copy.Dir, plan, s.standIns.mocked)
	if s.options.AllowDeployed {
		return err
	}
	return errors.Join(err, guard.CheckDeployed(m.Tree.Module, s.tree, plan, s.standIns.mocked))
}

// refuseDeployed stands in for refuseHarm where another tool makes the plans.
func (s *Sandbox) refuseDeployed(m Module) error {
	isReal := func(address string) bool { return guard.IsReal(address, s.standIns.mocked) }
	reaches := slices.ContainsFunc(s.standIns.served, isReal) || len(s.tree.Provisioned(false)) > 0 ||
		slices.ContainsFunc(s.installed, func(p initcache.Provider) bool { return isReal(p.Address) })
	if s.options.AllowDeployed || !reaches {
		return nil
	}
	return guard.RefuseDeployed(guard.Deployed(m.Tree.Module))
}

// ProxiesAll reports whether every provider of the initialized copy is behind the proxy, which learns their secrets.
func (s *Sandbox) ProxiesAll() bool { return len(s.bypassing) == 0 }
