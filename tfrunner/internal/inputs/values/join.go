package values

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// With returns p with those values of another proposal that fits holds for, each trusted as it is there.
func (p Proposal) With(other Proposal, fits func(cty.Value) bool) Proposal {
	p.Values = slices.Clip(p.Values)
	for _, value := range other.Values {
		if !fits(value) {
			continue
		}
		for _, text := range Scalars(value) {
			if other.IsGuess(text) && !p.IsGuess(text) {
				p.trust[text] = other.trust[text]
			}
		}
		p.Values = append(p.Values, value)
	}
	return p
}
