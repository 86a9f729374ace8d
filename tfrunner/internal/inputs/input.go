// Package inputs generates values for a module's variables, aims them at its blocks, and shrinks those that show a fault.
// It runs no Terraform: its callers plan each input, and tell it what became of it.
package inputs

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs/values"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// An Input holds the variables that differ from the base.
type Input map[string]cty.Value

// Names returns the names of the variables that are set, in order.
func (in Input) Names() []string { return slices.Sorted(maps.Keys(in)) }

// Only returns the part of in that sets the named variables.
func (in Input) Only(names []string) Input {
	part := Input{}
	for _, name := range names {
		if value, set := in[name]; set {
			part[name] = value
		}
	}
	return part
}

func (in Input) without(names ...string) Input {
	return in.Only(slices.DeleteFunc(in.Names(), func(name string) bool { return slices.Contains(names, name) }))
}

// SetsAny reports whether in sets one of the named variables.
func (in Input) SetsAny(names []string) bool { return len(in.Only(names)) > 0 }

// IsFlat reports whether in has no collections or objects.
func (in Input) IsFlat() bool {
	return !slices.ContainsFunc(in.Names(), func(name string) bool { return !in[name].IsNull() && in[name].CanIterateElements() })
}

// Values returns in as a source of variables.
func (in Input) Values() tfvars.Values {
	all := tfvars.Values{}
	for name, value := range in {
		all[name] = value
	}
	return all
}

// Shown returns in as plain values that are fit for a report: its text has gone through mask, and a mark stands for each secret.
func (s *Space) Shown(in Input, mask func(string) string) tfvars.Values {
	shown := tfvars.Values{}
	for name, value := range in {
		v := s.byName[name]
		if shown[name] = plain(value, mask); v.secret && (v.listed || !v.isMadeUp(value)) {
			shown[name] = redact.Mark
		}
	}
	return shown
}

// isMadeUp reports whether every string and number in a value is generated, and so no secret.
func (v *variable) isMadeUp(value cty.Value) bool {
	for _, part := range cty.DeepValues(value) {
		if texts := values.Scalars(part); part.Type().IsPrimitiveType() && len(texts) > 0 && !v.proposal.IsGuess(texts[0]) {
			return false
		}
	}
	return true
}

// plain returns a value as encoding/json would decode it, with its text masked.
func plain(value cty.Value, mask func(string) string) any {
	switch typ := value.Type(); {
	case value.IsNull():
		return nil
	case typ == cty.Bool:
		return value.True()
	case typ == cty.Number:
		return json.Number(values.Scalars(value)[0])
	case typ == cty.String:
		return mask(value.AsString())
	case typ.IsObjectType(), typ.IsMapType():
		members := map[string]any{}
		for name, member := range value.AsValueMap() {
			members[mask(name)] = plain(member, mask)
		}
		return members
	}
	elements := []any{}
	for _, element := range value.Elements() {
		elements = append(elements, plain(element, mask))
	}
	return elements
}
