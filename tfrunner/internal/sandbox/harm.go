package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A deployment is a call of a module that nothing real may be made from, nor from the modules below it.
type deployment struct {
	*source.Tree
	why error
}

// deployments returns those in an initialized tree. Callers is the same tree as
// the caller has it, since a copy has no state beside it. It is nil for a remote module.
func (s *Sandbox) deployments(m Module, callers, tree *source.Tree) (found []deployment) {
	var why error
	if !s.options.AllowDeployed {
		sign := guard.Backend(tree.Module)
		if callers != nil {
			sign = cmp.Or(guard.Deployed(callers.Module), guard.Listed(callers.Dir, s.options.Deployed))
		}
		name := strings.TrimSuffix(tree.Prefix(), ".")
		if dir, _ := filepath.Rel(s.tree.Dir, tree.Dir); name == "" && dir != "." { // a run names it
			name = "the module in " + dir
		}
		why = guard.RefuseDeployed(name, sign)
	}
	if callers != nil && callers.Dir == m.Tree.Dir {
		why = cmp.Or(why, m.Unappliable)
	}
	if why != nil {
		return []deployment{{tree, why}}
	}
	for _, name := range slices.Sorted(maps.Keys(tree.Calls)) {
		var own *source.Tree
		if callers != nil {
			own = callers.Calls[name]
		}
		if child := tree.Calls[name]; child != nil {
			found = append(found, s.deployments(m, own, child)...)
		}
	}
	return found
}

// limitsOf returns those that keep the deployments from real providers. Calls carry no address, so they go by type.
func limitsOf(deployments []deployment) providers.Limits {
	limits := providers.Limits{Types: map[string]string{}}
	for _, d := range deployments {
		for module := range d.Modules() {
			for _, b := range slices.Concat(module.OfType("resource"), module.OfType("action")) {
				limits.Types[b.Labels[0]] = d.why.Error()
			}
		}
	}
	return limits
}

// unseenLimits returns the limits for applying a tree with no plan of ours. It fails
// if they could not be enforced, since no proxy sees a provisioner or a provider that Terraform starts itself.
func (s *Sandbox) unseenLimits(m Module, callers, tree *source.Tree, noImports string) (providers.Limits, error) {
	unseen := slices.ContainsFunc(s.bypassing, func(address string) bool { return !guard.IsStateOnly(address) })
	deployments := s.deployments(m, callers, tree)
	for _, d := range deployments {
		if provisioned := s.provisioned(d.Tree, false); len(provisioned) > 0 {
			return providers.Limits{}, guard.ForProvisioner(d.why, provisioned[0])
		} else if unseen {
			return providers.Limits{}, d.why
		}
	}
	if unseen && hasImports(tree) {
		return providers.Limits{}, errors.New("cannot apply import blocks: " + noImports)
	}
	limits := limitsOf(deployments)
	limits.Imports = noImports
	return limits, nil
}

func hasImports(tree *source.Tree) bool {
	return slices.ContainsFunc(slices.Collect(tree.Modules()), func(m *source.Module) bool { return len(m.OfType("import")) > 0 })
}

// refuseHarm fails if plan could overwrite what the sandbox did not create. The proxies
// would refuse most of that too, but only when they come to it, with a part of the plan applied.
func (s *Sandbox) refuseHarm(m Module, plan *tfplan.Plan) error {
	err := guard.CheckFiles(s.copy.Top, s.copy.Dir, plan, s.standIns.mocked)
	for _, d := range s.deployments(m, m.Tree, s.tree) {
		provisioned := s.provisioned(d.Tree, false)
		for _, c := range plan.Changes() {
			block := statefile.Block(c.Address.String())
			switch {
			case !guard.Writes(c) || !strings.HasPrefix(block, d.Prefix()):
			case guard.IsReal(c.Provider, s.standIns.mocked):
				return errors.Join(err, fmt.Errorf("cannot apply %s: %w", c.Name(), d.why))
			case slices.Contains(provisioned, block):
				return errors.Join(err, fmt.Errorf("cannot apply %s: %w", c.Name(), guard.ForProvisioner(d.why, block)))
			}
		}
	}
	return err
}

// provisioned is [source.Tree.Provisioned] for the provisioners that are not skipped.
func (s *Sandbox) provisioned(tree *source.Tree, onDestroy bool) []string {
	skipped := s.skipped(tree)
	return slices.DeleteFunc(tree.Provisioned(onDestroy), func(block string) bool { return slices.Contains(skipped, block) })
}

// SkippedProvisioners returns the blocks whose provisioners do not run, as those of mocked objects do not.
func (s *Sandbox) SkippedProvisioners() []string { return s.skipped(s.tree) }

func (s *Sandbox) skipsProvisioners(provider string) bool {
	return s.options.SkipProvisioners || slices.Contains(s.standIns.mocked, provider)
}

func (s *Sandbox) skipped(tree *source.Tree) (blocks []string) {
	for call := range tree.All() {
		for _, b := range call.ProvisionedOn(s.skipsProvisioners, s.standIns.module.Tofu) {
			blocks = append(blocks, call.Prefix()+cmp.Or(strings.Join(b.Labels, "."), b.Type))
		}
	}
	return blocks
}

// ProxiesAll reports whether every provider of the initialized copy is behind the proxy, which learns their secrets.
func (s *Sandbox) ProxiesAll() bool { return len(s.bypassing) == 0 }
