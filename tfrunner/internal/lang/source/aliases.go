package source

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// DeclaredAliases returns a provider's configuration_aliases.
func (m *Module) DeclaredAliases(provider string) (aliases []string) {
	for _, settings := range m.OfType("terraform") {
		for _, required := range settings.OfType("required_providers") {
			if required.Attrs[provider] == nil {
				continue
			}
			pairs, _ := hcl.ExprMap(required.Attrs[provider].Expr) // the old form is a string
			for _, pair := range pairs {
				references, _ := hcl.ExprList(pair.Value) // no other member is a list
				for _, reference := range references {
					if _, alias, found := strings.Cut(ProviderReference(reference), "."); found {
						aliases = append(aliases, alias)
					}
				}
			}
		}
	}
	return aliases
}
