package inputs

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// avoidHugeCounts keeps a limit of millions, which is worth trying, from becoming a count.
func (s *Search) avoidHugeCounts() {
	for _, g := range s.blocks {
		large := slices.DeleteFunc(s.varying(g.inputs), func(v *variable) bool {
			return v.listed || !slices.ContainsFunc(v.choices[1:], func(c *choice) bool { return isLarge(c.value) })
		})
		if g.site.Attrs["count"] != nil && len(large) > 0 {
			s.Avoid(g.inputs, func(in Input, f *forecast.Forecast) bool {
				return slices.ContainsFunc(large, func(v *variable) bool { return in.SetsAny([]string{v.name}) && isLarge(in[v.name]) }) && f.Crowds(g.site)
			})
		}
	}
}

// isLarge reports whether a value holds a number that is too many instances to plan.
func isLarge(value cty.Value) bool {
	for _, part := range cty.DeepValues(value) {
		if part.Type() == cty.Number && !part.IsNull() && part.GreaterThan(cty.NumberIntVal(256)).RawEquals(cty.True) {
			return true
		}
	}
	return false
}

// avoidWrongLengths keeps a variable number_of_things within the length of the list things. A module asks for that
// length apart so that the list may be unknown.
func (s *Search) avoidWrongLengths() {
	for _, v := range s.variables {
		if name, counts := strings.CutPrefix(v.name, "number_of_"); counts && !v.listed && s.byName[name] != nil {
			s.Avoid([]string{v.name, name}, func(in Input, _ *forecast.Forecast) bool {
				all := Input(s.base).With(in)
				number, list := all[v.name], all[name]
				return number.Type() == cty.Number && !number.IsNull() && !list.IsNull() && list.IsKnown() && list.CanIterateElements() &&
					number.GreaterThan(cty.NumberIntVal(int64(list.LengthInt()))).RawEquals(cty.True)
			})
		}
	}
}
