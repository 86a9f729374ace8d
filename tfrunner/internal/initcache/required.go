package initcache

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	registry "github.com/hashicorp/terraform-registry-address"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
)

const builtIn = "terraform.io/builtin/"

var errAddress = errors.New("invalid provider source")

// Address returns the full form of a provider's source, as written in required_providers.
func Address(source string, tofu bool) (string, error) {
	if !strings.Contains(source, "/") {
		source = "hashicorp/" + source
	}
	if tofu && strings.Count(source, "/") == 1 {
		source = "registry.opentofu.org/" + source
	}
	provider, err := registry.ParseProviderSource(source)
	if err != nil {
		return "", fmt.Errorf("%w %q: %w", errAddress, source, err)
	}
	return provider.String(), nil
}

// Required returns the addresses of the providers that tree declares or implies,
// each with its distinct version constraints in order. Built-in providers are left out.
func Required(tree *source.Tree, tofu bool) (map[string][]string, error) {
	required := map[string][]string{}
	for m := range tree.Modules() {
		declared := m.RequiredProviders()
		for name, constraints := range LocalNames(m) {
			r, found := declared[name]
			if !found {
				r.Source = "hashicorp/" + name
			}
			if name == "terraform" && r.Source == "hashicorp/terraform" {
				continue
			}
			address, err := Address(r.Source, tofu)
			if err != nil {
				return nil, err
			}
			if !strings.HasPrefix(address, builtIn) {
				required[address] = slices.Concat(required[address], constraints)
			}
		}
	}
	for address, constraints := range required {
		slices.Sort(constraints)
		required[address] = slices.DeleteFunc(slices.Compact(constraints), func(c string) bool { return c == "" })
	}
	return required, nil
}

// LocalNames returns the names by which m knows its providers, each with the constraints given for it.
func LocalNames(m *source.Module) map[string][]string {
	names := map[string][]string{}
	for name, r := range m.RequiredProviders() {
		names[name] = []string{r.Version}
	}
	for _, b := range m.OfType("provider") {
		names[b.Labels[0]] = append(names[b.Labels[0]], b.Literal("version"))
	}
	for _, b := range TypedBlocks(m) {
		if name := ProviderName(b); names[name] == nil {
			names[name] = []string{}
		}
	}
	return names
}

// TypedBlocks returns the blocks of m whose first label is a type that some provider defines.
func TypedBlocks(m *source.Module) []*source.Block {
	blocks := slices.Concat(m.OfType("resource"), m.OfType("data"), m.OfType("ephemeral"), m.OfType("action"))
	for _, check := range m.OfType("check") {
		blocks = append(blocks, check.OfType("data")...)
	}
	return slices.DeleteFunc(blocks, func(b *source.Block) bool { return len(b.Labels) == 0 })
}

// ProviderName returns the local name of the provider that a resource uses.
func ProviderName(resource *source.Block) string {
	attr := resource.Attrs["provider"]
	if attr == nil {
		name, _, _ := strings.Cut(resource.Labels[0], "_")
		return name
	}
	if traversal, diags := hcl.AbsTraversalForExpr(attr.Expr); !diags.HasErrors() {
		return traversal.RootName()
	}
	if references := attr.Expr.Variables(); len(references) > 0 { // as in aws.by_region[each.key]
		return references[0].RootName()
	}
	name, _, _ := strings.Cut(resource.Literal("provider"), ".") // in quotes
	return name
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
