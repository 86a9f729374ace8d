package mockset

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
)

// The files that Prepare may add to a module's copy.
const (
	providersFile = "zzz_mock_tfrunner.tf"
	overridesFile = "zzz_mock_tfrunner_override.tf"
)

// Prepare adds to the copy under top what its module needs to run on the chosen mocks, and returns the files, relative to top.
// Most modules need none. The outputs of remote states go to the directory private.
func (s *Set) Prepare(m Module, chosen []providers.Mock, top, private string) (added []string, err error) {
	if len(s.specs) == 0 {
		return nil, nil
	}
	overrides, err := s.stubRemoteStates(m.Tree, private)
	if err != nil {
		return nil, err
	}
	blocks, aliases := m.providerBlocks(chosen)
	if m.Tree.Suite != nil { // its files give the providers, and may call the root module as a child
		blocks = ""
	}
	overrides[m.Tree.Module] += aliases
	files := map[string]string{filepath.Join(m.Tree.Dir, providersFile): blocks}
	for module, text := range overrides {
		files[filepath.Join(module.Dir, overridesFile)] = text
	}
	maps.DeleteFunc(files, func(_, text string) bool { return text == "" })
	for path, text := range files {
		relative, err := filepath.Rel(top, path)
		if err != nil || !filepath.IsLocal(relative) {
			return added, fmt.Errorf("cannot stub a remote state in %s, which is outside the sandbox; call that module by a relative path", filepath.Dir(path))
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return added, err
		}
		added = append(added, relative)
	}
	return added, nil
}

// providerBlocks returns a block for each of the root module's configuration_aliases that has none.
// Where a stub has a function, it also returns overrides that tell the mock each block's alias.
func (m Module) providerBlocks(chosen []providers.Mock) (blocks, overrides string) {
	local, _ := m.Tree.Providers(m.Tofu) // an invalid source is for Terraform to report
	for _, name := range slices.Sorted(maps.Keys(local)) {
		i := slices.IndexFunc(chosen, func(c providers.Mock) bool { return c.Provider == local[name].Address })
		if i < 0 {
			continue
		}
		written := writtenAliases(m.Tree.Module, name)
		hasFunc := slices.ContainsFunc(slices.Collect(maps.Values(chosen[i].Stubs)), func(s mock.Stub) bool { return s.Func != nil })
		for _, alias := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(written, declaredAliases(m.Tree.Module, name))))) {
			block := fmt.Sprintf("provider %q {\n  alias = %q\n  %s = %[2]q\n}\n", name, alias, mock.AliasArgument)
			if !slices.Contains(written, alias) {
				blocks += block
			} else if hasFunc {
				overrides += block
			}
		}
	}
	return blocks, overrides
}

// writtenAliases returns those of the module's own blocks for a provider.
func writtenAliases(m *source.Module, provider string) (aliases []string) {
	for _, b := range m.OfType("provider") {
		if alias := b.Literal("alias"); b.Labels[0] == provider && alias != "" && filepath.Base(b.DefRange.Filename) != providersFile {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}

// declaredAliases returns a provider's configuration_aliases.
func declaredAliases(m *source.Module, provider string) (aliases []string) {
	for _, settings := range m.OfType("terraform") {
		for _, required := range settings.OfType("required_providers") {
			if required.Attrs[provider] == nil {
				continue
			}
			pairs, _ := hcl.ExprMap(required.Attrs[provider].Expr) // the old form is a string
			for _, pair := range pairs {
				references, _ := hcl.ExprList(pair.Value) // no other member is a list
				for _, reference := range references {
					if _, alias, found := strings.Cut(source.ProviderReference(reference), "."); found {
						aliases = append(aliases, alias)
					}
				}
			}
		}
	}
	return aliases
}
