package providers

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// Resolve returns the full address of the provider that a mock names: by its source, by the root
// module's name for it, or else by the name that other modules in the tree agree on. A name that
// the tree does not use stands for hashicorp/NAME, since the tree may lack its remote modules.
func Resolve(name string, tree *source.Tree, tofu bool) (string, error) {
	if strings.Contains(name, "/") || tree == nil {
		return source.ProviderAddress(name, tofu)
	}
	found := map[string]bool{}
	for m := range tree.Modules() {
		providers, _ := m.Providers(tofu) // an invalid source is for Terraform to report
		for local, provider := range providers {
			address := provider.Address
			if local == name && m == tree.Module {
				return mockable(address)
			}
			if local == name || path.Base(address) == name {
				found[address] = true
			}
		}
	}
	switch addresses := slices.Sorted(maps.Keys(found)); len(addresses) {
	case 0:
		return source.ProviderAddress(name, tofu)
	case 1:
		return mockable(addresses[0])
	default:
		return "", fmt.Errorf("mock %q could be %s: name it by its source", name, strings.Join(addresses, " or "))
	}
}

func mockable(address string) (string, error) {
	if address == source.BuiltInProvider {
		return "", fmt.Errorf("%s is part of Terraform, and cannot be mocked", source.BuiltInProvider)
	}
	return address, nil
}
