package tfupgrade

import (
	"context"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// maxShrink is the number of callers that are tried in order to shrink one input.
const maxShrink = 12

// shrink looks for the smallest input over the base for each break. A smaller caller that shows a break takes the place
// of the one that did. The forecast is asked first, for all of them, since it mostly knows and costs nothing.
func (c *check) shrink(ctx context.Context, base inputs.Input) (err error) {
	left := maxShrink + c.Cases
	for _, byForecast := range []bool{true, false} {
		for _, key := range sortedKeys(c.found) {
			e, trials := c.found[key], 0
			if e.severity != breaking || e.by == nil || e.by.example != nil {
				continue
			}
			in, site := e.by.input.With(nil), c.old.sites[e.block]
			maps.DeleteFunc(in, func(name string, value cty.Value) bool {
				return base.SetsAny([]string{name}) && base[name].RawEquals(value)
			})
			possible := func(in inputs.Input) bool {
				return !c.old.space.IsRejected(base.With(in)) && (site == nil || c.old.space.Forecast(base.With(in)).Reaches(site) != forecast.No)
			}
			shows := func(in inputs.Input) bool {
				by := c.newCaller(base.With(in))
				if by.shows == nil && err == nil && trials < maxShrink && left > 0 && possible(in) {
					by.trial, trials, left = true, trials+1, left-1
					_, err = c.tryAll(ctx, []*caller{by})
				}
				return by.shows[key]
			}
			if !byForecast {
				c.old.space.Simplest(inputs.Fewest(in, shows), shows)
				continue
			}
			goals := slices.DeleteFunc(slices.Clone(c.goals), func(g *goal) bool {
				return g.aim > fail || !covers(e.Subject, g.subject) || !c.meets(base.With(in), []*goal{g})
			})
			if site != nil || len(goals) > 0 {
				foreseen := func(in inputs.Input) bool { return possible(in) && c.meets(base.With(in), goals) }
				small := inputs.Fewest(in, foreseen)
				_ = shows(c.old.space.Simplest(small, foreseen)) || shows(small)
			}
		}
	}
	return err
}
