package mockset

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// Prepare edits the copy under top so that its module runs on the chosen mocks. Most modules need no edit.
// The outputs of remote states go to the directory private.
func (s *Set) Prepare(m Module, chosen []providers.Mock, top, private string) error {
	if len(s.specs) == 0 {
		return nil
	}
	stubbed, err := s.stubRemoteStates(m.Tree, private)
	if err != nil {
		return err
	}
	for module, byName := range stubbed {
		if !fspath.Contains(top, module.Dir) {
			return fmt.Errorf("cannot stub a remote state in %s, which is outside the sandbox; call that module by a relative path", module.Dir)
		}
		if err := replica.SetArguments(module.Dir, m.Tofu, func(b *source.Block) map[string]string {
			if b.Type != "data" || b.Labels[0] != remoteState.Name {
				return nil
			}
			return byName[b.Labels[1]]
		}); err != nil {
			return err
		}
	}
	local, _ := m.Tree.Providers(m.Tofu) // an invalid source is for Terraform to report
	for _, name := range slices.Sorted(maps.Keys(local)) {
		if i := slices.IndexFunc(chosen, func(c providers.Mock) bool { return c.Provider == local[name].Address }); i >= 0 {
			err = errors.Join(err, m.prepareAliases(name, chosen[i].Stubs))
		}
	}
	return err
}

// prepareAliases adds a block for each of the root module's configuration_aliases that has none.
// Where a stub has a function, it also tells the mock each block's alias.
func (m Module) prepareAliases(provider string, stubs mock.Stubs) error {
	written := writtenAliases(m.Tree.Module, provider)
	for _, alias := range m.Tree.RequiredProviders()[provider].Aliases {
		if slices.Contains(written, alias) || m.Tree.Suite != nil { // whose files give the providers, and may call the root module as a child
			continue
		}
		if err := replica.AddProvider(m.Tree.Dir, m.Tofu, provider, alias); err != nil {
			return err
		}
		written = append(written, alias)
	}
	if len(written) == 0 || !slices.ContainsFunc(slices.Collect(maps.Values(stubs)), func(s mock.Stub) bool { return s.Func != nil }) {
		return nil
	}
	return replica.SetArguments(m.Tree.Dir, m.Tofu, func(b *source.Block) map[string]string {
		if b.Type != "provider" || b.Labels[0] != provider || b.Literal("alias") == "" {
			return nil
		}
		return map[string]string{mock.AliasArgument: strconv.Quote(b.Literal("alias"))}
	})
}

// writtenAliases returns those of the module's own blocks for a provider.
func writtenAliases(m *source.Module, provider string) (aliases []string) {
	for _, b := range m.OfType("provider") {
		if alias := b.Literal("alias"); b.Labels[0] == provider && alias != "" {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}
