package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	registry "github.com/hashicorp/terraform-registry-address"
)

// BuiltInProvider is the address of the provider that is part of Terraform, and has terraform_data.
const BuiltInProvider = "terraform.io/builtin/terraform"

// ErrProviderSource marks a provider's source that does not parse.
var ErrProviderSource = errors.New("invalid provider source")

// ProviderAddress returns the full form of a provider's source, as written in required_providers.
func ProviderAddress(source string, tofu bool) (string, error) {
	if !strings.Contains(source, "/") {
		source = "hashicorp/" + source
	}
	if tofu && strings.Count(source, "/") == 1 {
		source = "registry.opentofu.org/" + source
	}
	provider, err := registry.ParseProviderSource(source)
	if err != nil {
		return "", fmt.Errorf("%w %q: %w", ErrProviderSource, source, err)
	}
	return provider.String(), nil
}

// A Provider is one that a module declares or uses.
type Provider struct {
	Address     string
	Constraints []string // on its version, from required_providers and provider blocks
}

// Providers returns the module's providers by local name. Those with an invalid source are in the error instead.
func (m *Module) Providers(tofu bool) (map[string]Provider, error) {
	declared := m.RequiredProviders()
	constraints := map[string][]string{}
	for name, r := range declared {
		constraints[name] = []string{r.Version}
	}
	for _, b := range m.OfType("provider") {
		constraints[b.Labels[0]] = append(constraints[b.Labels[0]], b.Literal("version"))
	}
	for _, b := range m.TypedBlocks() {
		name := b.ProviderName()
		constraints[name] = append(constraints[name], "")
	}

	providers := map[string]Provider{}
	var errs []error
	for name, given := range constraints {
		source := "hashicorp/" + name
		if r, found := declared[name]; found {
			source = r.Source
		}
		if name == "terraform" && source == "hashicorp/terraform" {
			source = BuiltInProvider
		}
		address, err := ProviderAddress(source, tofu)
		if errs = append(errs, err); err == nil {
			providers[name] = Provider{address, slices.DeleteFunc(given, func(c string) bool { return c == "" })}
		}
	}
	return providers, errors.Join(errs...)
}

// TypedBlocks returns the blocks whose first label is a type that some provider defines.
func (m *Module) TypedBlocks() []*Block {
	blocks := slices.Concat(m.OfType("resource"), m.OfType("data"), m.OfType("ephemeral"), m.OfType("action"))
	for _, check := range m.OfType("check") {
		blocks = append(blocks, check.OfType("data")...)
	}
	return slices.DeleteFunc(blocks, func(b *Block) bool { return len(b.Labels) == 0 })
}

// HasSettings reports whether a provider block sets anything but its alias and its version.
func (b *Block) HasSettings() bool {
	for name := range b.Attrs {
		if name != "alias" && name != "version" {
			return true
		}
	}
	return len(b.Blocks) > 0
}

// ProviderName returns the local name of the provider that one of [Module.TypedBlocks] uses.
func (b *Block) ProviderName() string {
	name, _, _ := strings.Cut(b.ProviderConfig(), ".")
	return name
}

// ProviderConfig is [Block.ProviderName] with the alias, if there is one: "aws" or "aws.west".
func (b *Block) ProviderConfig() string {
	if attr := b.Attrs["provider"]; attr != nil {
		return ProviderReference(attr.Expr)
	}
	name, _, _ := strings.Cut(b.Labels[0], "_")
	return name
}

// ProviderReference returns the provider configuration that expr names, without an instance key.
func ProviderReference(expr hcl.Expression) string {
	steps, diags := hcl.AbsTraversalForExpr(expr)
	if diags.HasErrors() {
		references := expr.Variables() // as in aws.by_region[each.key]
		if len(references) == 0 {
			name, _, _ := strings.Cut(literal(expr), "[") // in quotes
			return name
		}
		steps = references[0]
	}
	if len(steps) > 1 {
		if alias, ok := steps[1].(hcl.TraverseAttr); ok {
			return steps.RootName() + "." + alias.Name
		}
	}
	return steps.RootName()
}
