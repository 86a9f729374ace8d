package initcache

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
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

var stateProvider = regexp.MustCompile(`provider\["([^"]+)"\]`)

// addStateProviders adds the providers of the objects in a state file, which the configuration may have dropped.
func addStateProviders(required map[string][]string, path string) error {
	var state struct {
		Resources []struct {
			Provider  string
			Instances []struct{ Provider string } // OpenTofu, for a provider with for_each
		}
	}
	if err := readJSON(path, &state); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the state in %s is torn or unreadable: %w", path, err)
	}
	add := func(reference string) {
		if m := stateProvider.FindStringSubmatch(reference); m != nil && required[m[1]] == nil && !strings.HasPrefix(m[1], builtIn) {
			required[m[1]] = nil
		}
	}
	for _, r := range state.Resources {
		add(r.Provider)
		for _, instance := range r.Instances {
			add(instance.Provider)
		}
	}
	return nil
}
