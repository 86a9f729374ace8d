package inputs

import (
	"iter"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs/values"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// A Search makes the next input. It tries values and pairs of values that no plan has had, switches on the blocks
// that plans have had least, and steers clear of what is known to fail.
type Search struct {
	*Space
	random *rand.Rand
	pairs  *pairs

	made      map[string]bool // by key
	drafts    int
	obstacles []obstacle
	risks     []forecast.Place       // those still to be hunted, in turn
	visits    map[*forecast.Site]int // plans that had the block, and inputs that aimed at it
	misses    map[*forecast.Site]int // times that no way to it was found
	boldness  boldness               // it falls while plans fail
}

// An obstacle tells the inputs that would only fail in a way that is known.
type obstacle struct {
	inputs []string
	blocks func(Input, *forecast.Forecast) bool
}

// NewSearch starts a search of s, whose base has been planned.
func NewSearch(s *Space, random *rand.Rand) *Search {
	made := &Search{
		Space: s, random: random, pairs: newPairs(s.variables), boldness: boldness{1, 1, 1},
		made: map[string]bool{s.Key(nil): true}, visits: map[*forecast.Site]int{}, misses: map[*forecast.Site]int{},
	}
	base := s.Forecast(nil)
	made.risks = slices.DeleteFunc(s.config.Risks(), base.Fails) // the forecast is wrong about those, since the base plans
	random.Shuffle(len(made.risks), func(i, j int) { made.risks[i], made.risks[j] = made.risks[j], made.risks[i] })
	for _, c := range s.conditions {
		made.Avoid(c.inputs, func(_ Input, f *forecast.Forecast) bool { return f.Rejects(c.site) == forecast.Yes })
	}
	made.avoidHugeCounts()
	return made
}

// Avoid steers later inputs clear of those that blocks holds for. It changes only the named variables to that end.
func (s *Search) Avoid(inputs []string, blocks func(Input, *forecast.Forecast) bool) {
	s.obstacles = append(s.obstacles, obstacle{inputs, blocks})
}

// AvoidValues keeps later inputs from having the values that in has for the named variables, set or not.
func (s *Search) AvoidValues(in Input, names []string) {
	part := in.Only(names)
	if len(part) == 0 {
		return
	}
	s.Avoid(names, func(other Input, _ *forecast.Forecast) bool {
		return maps.EqualFunc(other.Only(names), part, forecast.Same)
	})
}

// IsAvoided reports whether in is among the inputs that are now steered clear of.
func (s *Search) IsAvoided(in Input) bool {
	f := s.Forecast(in)
	return slices.ContainsFunc(s.obstacles, func(o obstacle) bool { return in.SetsAny(o.inputs) && o.blocks(in, f) })
}

// Record notes what became of an input.
func (s *Search) Record(in Input, planned bool) {
	if !planned {
		least := values.Guessed
		if len(s.Suspects(in, Evaluation)) > 0 {
			least = values.Dubious
		}
		s.boldness[least] = max(0.05, s.boldness[least]*0.7)
		return
	}
	s.boldness = boldness{1, min(1, s.boldness[values.Guessed]*1.4), min(1, s.boldness[values.Dubious]*1.2)}
	s.pairs.cover(in)
	f := s.Forecast(in)
	for _, block := range s.blocks {
		if f.Reaches(block.site) != forecast.No {
			s.visits[block.site]++
		}
	}
}

// Next returns up to n new inputs. It returns fewer if it finds no more.
func (s *Search) Next(n int) (batch []Input) {
	const attempts, guided = 200, 2
	for failed := 0; len(batch) < n && failed < attempts; failed++ {
		var in Input
		var targets []gate
		if failed == 0 && len(s.made)%2 == 0 {
			in = s.hunt()
		}
		if in == nil && failed < guided {
			s.drafts++
			in, targets = s.draft(s.drafts)
		} else if in == nil {
			in = s.scatter(Input{}, s.variables, s.random.Float64())
		}
		if !s.repair(in, targets) {
			continue
		}
		if key := s.Key(in); !s.made[key] {
			s.made[key], batch, failed = true, append(batch, in), -1
		}
	}
	return batch
}

// draft returns the nth input before repair, and the blocks that it aims at. Inputs that change much find more at
// once, and those that change little find what needs the rest to be as it was, so the kinds take turns.
func (s *Search) draft(n int) (Input, []gate) {
	const targets = 3
	switch n % 4 {
	case 1:
		in := s.pairs.fill(s.random, s.boldness, 0)
		return in, s.aim(in, targets)
	case 2:
		in := s.pairs.fill(s.random, s.boldness, 0.6)
		return in, s.aim(in, targets)
	case 3:
		return s.pairs.fill(s.random, s.boldness, 0), nil
	}
	in := Input{}
	reached := s.aim(in, targets)
	for _, target := range reached {
		s.scatter(in, s.varying(slices.Concat(s.config.Arguments(target.site), target.inputs)), 0.5)
	}
	for _, target := range reached {
		s.reach(in, target, reached)
	}
	return in, reached
}

// hunt looks for an input on which some expression is forecast to fail, and returns nil if it finds none for now.
// Hundreds of inputs can be forecast in the time of one plan, and each expression depends on only a few variables.
func (s *Search) hunt() Input {
	const work = 4000
	for limit, left := s.config.Work+work, len(s.risks); left > 0 && s.config.Work < limit; left-- {
		risk := s.risks[0]
		s.risks = s.risks[1:]
		for in := range s.failing(risk) {
			if s.repair(in, nil) && s.FailsForAny(in, risk) {
				return in
			}
		}
		s.risks = append(s.risks, risk)
	}
	return nil
}

// failing yields those of a few random inputs on which the expression at a place is forecast to fail.
func (s *Search) failing(place forecast.Place) iter.Seq[Input] {
	const tries = 24
	return func(yield func(Input) bool) {
		start := Input{}
		if site := place.Site(); site != nil && !s.reach(start, gate{site, place.Inputs}, nil) {
			return
		}
		for range tries {
			in := s.scatter(maps.Clone(start), s.varying(place.Inputs), s.random.Float64())
			if s.Forecast(in).Fails(place) && !yield(in) {
				return
			}
		}
	}
}

// Invited returns a small input that is forecast to fail at a place and is no misuse, or nil if it finds none.
func (s *Search) Invited(place forecast.Place) Input {
	fails := func(in Input) bool { return s.Forecast(in).Fails(place) && !s.IsRejected(in) }
	for in := range s.failing(place) {
		if in = Fewest(s.Simplest(Fewest(in, fails), fails), fails); fails(in) && s.FailsForAny(in, place) && s.Misuse(in, place) == "" {
			return in
		}
	}
	return nil
}

func (s *Space) varying(names []string) (all []*variable) {
	for _, name := range names {
		if v := s.byName[name]; v != nil && len(v.choices) > 1 {
			all = append(all, v)
		}
	}
	return all
}

// scatter gives each of the variables a random choice, with the given chance.
func (s *Search) scatter(in Input, variables []*variable, chance float64) Input {
	for _, v := range variables {
		if s.random.Float64() < chance {
			s.change(in, v)
		}
	}
	return in
}

func (s *Search) change(in Input, v *variable) {
	if i := s.random.IntN(len(v.choices)); i == 0 || v.choices[i].banned {
		delete(in, v.name)
	} else {
		in[v.name] = v.choices[i].value
	}
}

// aim changes in so that it has some of the blocks that have been visited least, and returns those.
func (s *Search) aim(in Input, most int) (reached []gate) {
	const maxMisses = 2
	candidates := slices.DeleteFunc(slices.Clone(s.blocks), func(b gate) bool { return s.misses[b.site] >= maxMisses })
	s.random.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
	slices.SortStableFunc(candidates, func(a, b gate) int { return s.visits[a.site] - s.visits[b.site] })
	for _, target := range candidates[:min(len(candidates), most)] {
		if s.visits[target.site]++; s.reach(in, target, reached) {
			reached = append(reached, target)
		} else if len(reached) == 0 {
			s.misses[target.site]++
		}
	}
	return reached
}

// distance is how far in is from having all of the targets.
func (s *Search) distance(in Input, targets []gate) (sum int) {
	f := s.Forecast(in)
	for _, target := range targets {
		sum += f.Distance(target.site)
	}
	return sum
}

// reach changes in until it has the target as well as the others. If it finds no way, it leaves in as it was.
func (s *Search) reach(in Input, target gate, others []gate) bool {
	all := append(slices.Clip(others), target)
	return s.descend(in, target.inputs, func(trial Input) int { return s.distance(trial, all) })
}

// descend changes the named variables at random, and keeps each change that does not raise the cost, until that is 0.
// If it does not get there, it leaves in as it was.
func (s *Search) descend(in Input, names []string, cost func(Input) int) bool {
	const stepsEach, maxSteps = 16, 300
	variables, best, least := s.varying(names), maps.Clone(in), cost(in)
	for step := 0; least > 0 && step < min(stepsEach*len(variables), maxSteps); step++ {
		trial := maps.Clone(best)
		for range 1 + step%2 {
			s.change(trial, variables[s.random.IntN(len(variables))])
		}
		if c := cost(trial); c <= least {
			best, least = trial, c
		}
	}
	if least == 0 {
		clear(in)
		maps.Copy(in, best)
	}
	return least == 0
}

// repair changes in until no obstacle blocks it, and keeps the targets if it can. It reports whether it succeeded.
func (s *Search) repair(in Input, targets []gate) bool {
	const passes = 6
	for pass := range passes {
		f, clean := s.Forecast(in), true
		for _, o := range s.obstacles {
			if !in.SetsAny(o.inputs) || !o.blocks(in, f) {
				continue
			}
			blocked := func(trial Input) int {
				if o.blocks(trial, s.Forecast(trial)) {
					return 1
				}
				return 2 * min(1, s.distance(trial, targets))
			}
			// Going back to the base always ends, whereas one obstacle's way out may be another's way in.
			if pass >= passes/2 || !s.descend(in, o.inputs, blocked) {
				s.retreat(in, o)
				targets = slices.DeleteFunc(targets, func(target gate) bool { return s.distance(in, []gate{target}) > 0 })
			}
			f, clean = s.Forecast(in), false
		}
		if clean {
			return true
		}
	}
	return false
}

// retreat puts an obstacle's variables back to the base, one at a time, until it no longer blocks.
func (s *Search) retreat(in Input, o obstacle) {
	names := in.Only(o.inputs).Names()
	for _, i := range s.random.Perm(len(names)) {
		if delete(in, names[i]); !o.blocks(in, s.Forecast(in)) {
			return
		}
	}
}
