package source

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// A Requirement is an entry of required_providers.
type Requirement struct {
	Source  string // as written, or "hashicorp/NAME" where it is left out
	Version string
	Aliases []string // its configuration_aliases
}

// RequiredProviders returns the module's declared providers by local name.
func (m *Module) RequiredProviders() map[string]Requirement {
	required := map[string]Requirement{}
	for _, settings := range m.OfType("terraform") {
		for _, block := range settings.OfType("required_providers") {
			for name, attr := range block.Attrs {
				required[name] = requirement(name, attr.Expr)
			}
		}
	}
	return required
}

func requirement(name string, expr hcl.Expression) Requirement {
	r := Requirement{Source: "hashicorp/" + name}
	pairs, diags := hcl.ExprMap(expr)
	if diags.HasErrors() { // the old form, a bare version constraint
		r.Version = literal(expr)
	}
	for _, pair := range pairs {
		switch literal(pair.Key) {
		case "source":
			r.Source = literal(pair.Value)
		case "version":
			r.Version = literal(pair.Value)
		case "configuration_aliases":
			references, _ := hcl.ExprList(pair.Value)
			for _, reference := range references {
				if _, alias, found := strings.Cut(ProviderReference(reference), "."); found {
					r.Aliases = append(r.Aliases, alias)
				}
			}
		}
	}
	return r
}

// RequiredVersion returns the required_version constraints of every module in the tree, joined by commas.
func (t *Tree) RequiredVersion() string {
	var all []string
	for m := range t.Modules() {
		all = append(all, m.requiredVersions()...)
	}
	return strings.Join(all, ", ")
}

// CompatibleTofu is [Tree.RequiredVersion] as OpenTofu 1.12 and later read it: they heed language
// blocks, and required_version in .tofu files alone, override files included.
func (t *Tree) CompatibleTofu() string {
	var all []string
	for m := range t.Modules() {
		for _, f := range m.Files {
			for _, b := range f.Blocks {
				if b.Type == "terraform" && strings.HasSuffix(strings.TrimSuffix(f.Name, ".json"), ".tofu") {
					all = append(all, b.Literal("required_version"))
				} else if b.Type == "language" {
					for _, compatible := range b.OfType("compatible_with") {
						all = append(all, compatible.Literal("opentofu"))
					}
				}
			}
		}
	}
	return strings.Join(slices.DeleteFunc(all, func(c string) bool { return c == "" }), ", ")
}

// HasLanguageBlock reports whether a module in the tree has one, which only OpenTofu 1.12 and later can read.
func (t *Tree) HasLanguageBlock() bool {
	for m := range t.Modules() {
		if len(m.OfType("language")) > 0 {
			return true
		}
	}
	return false
}

// requiredVersions returns those of the ordinary files, or of the last override file that has any.
func (m *Module) requiredVersions() []string {
	var base, override []string
	for _, f := range m.Files {
		var found []string
		for _, settings := range ofType(f.Blocks, "terraform") {
			if constraint := settings.Literal("required_version"); constraint != "" {
				found = append(found, constraint)
			}
		}
		if !f.Override {
			base = append(base, found...)
		} else if found != nil {
			override = found
		}
	}
	if override != nil {
		return override
	}
	return base
}
