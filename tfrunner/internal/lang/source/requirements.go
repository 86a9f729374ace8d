package source

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// A Requirement is an entry of required_providers.
type Requirement struct {
	Source  string // as written, or "hashicorp/NAME" where it is left out
	Version string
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
