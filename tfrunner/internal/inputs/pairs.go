package inputs

import (
	"math/rand/v2"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs/values"
)

// Pairs are tracked among the first maxPaired choices of each variable, which are its plainest.
// A variable with at most maxSwitch choices is a switch.
const (
	maxPaired = 6
	maxSwitch = 3
)

// pairs knows which values, and which pairs of values, plans have had.
type pairs struct {
	variables []*variable
	first     []int  // the number of each variable's first choice
	count     int    // of numbered choices
	covered   []bool // by the numbers of two choices
}

func newPairs(variables []*variable) *pairs {
	p := &pairs{variables: variables}
	for _, v := range variables {
		p.first = append(p.first, p.count)
		p.count += min(len(v.choices), maxPaired)
	}
	p.covered = make([]bool, p.count*p.count)
	return p
}

// cover notes the values of an input that planned.
func (p *pairs) cover(in Input) {
	var numbers []int
	for i, v := range p.variables {
		at := 0
		if value, set := in[v.name]; set {
			at = max(0, slices.IndexFunc(v.choices, func(c *choice) bool { return c.value.RawEquals(value) }))
		}
		if v.choices[at].plans++; at < maxPaired {
			numbers = append(numbers, p.first[i]+at)
		}
	}
	for _, a := range numbers {
		for _, b := range numbers {
			p.covered[a*p.count+b] = true
		}
	}
}

// boldness is the chance that a variable may take a value, by the trust in it.
type boldness [values.Dubious + 1]float64

// fill returns an input with many values and pairs that no plan has had. Unless it is a switch, a variable
// stays at the base with the chance calm.
func (p *pairs) fill(random *rand.Rand, bold boldness, calm float64) Input {
	in := Input{}
	var taken []int
	for _, i := range random.Perm(len(p.variables)) {
		v := p.variables[i]
		luck, best, highest := random.Float64(), 0, -1.0
		if (len(v.choices) <= maxSwitch && v.choices[1].trust == values.Known) || random.Float64() >= calm {
			for at, c := range v.choices {
				if score := p.novelty(i, at, taken) + random.Float64()/4; score > highest && !c.banned && luck < bold[c.trust] {
					best, highest = at, score
				}
			}
		}
		if best > 0 {
			in[v.name] = v.choices[best].value
		}
		if best < maxPaired {
			taken = append(taken, p.first[i]+best)
		}
	}
	return in
}

// novelty scores a variable's choice beside those taken already. A value that no plan has had beats all others.
func (p *pairs) novelty(variable, at int, taken []int) float64 {
	plans := p.variables[variable].choices[at].plans
	if plans == 0 {
		return 2
	} else if at >= maxPaired || len(taken) == 0 {
		return 1 / float64(1+plans)
	}
	missing := 0
	for _, other := range taken {
		if !p.covered[(p.first[variable]+at)*p.count+other] {
			missing++
		}
	}
	if missing == 0 {
		return 0
	}
	return 0.25 + float64(missing)/float64(len(taken))
}
