package inputs

import (
	"slices"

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
