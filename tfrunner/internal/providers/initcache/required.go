package initcache

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

const builtIn = "terraform.io/builtin/"

// Required returns the addresses of the providers that tree declares or implies,
// each with its distinct version constraints in order. Built-in providers are left out.
func Required(tree *source.Tree, tofu bool) (map[string][]string, error) {
	required := map[string][]string{}
	for m := range tree.Modules() {
		providers, err := m.Providers(tofu)
		if err != nil {
			return nil, err
		}
		for _, p := range providers {
			if !strings.HasPrefix(p.Address, builtIn) {
				required[p.Address] = slices.Concat(required[p.Address], p.Constraints)
			}
		}
	}
	for address, constraints := range required {
		slices.Sort(constraints)
		required[address] = slices.Compact(constraints)
	}
	return required, nil
}

// addStateProviders adds the providers of the objects in a state file, which the configuration may have dropped.
func addStateProviders(required map[string][]string, path string) error {
	state, err := statefile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, address := range state.Providers() {
		if required[address] == nil && address != source.BuiltInProvider {
			required[address] = nil
		}
	}
	return nil
}
