package tfexplore

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore/internal/values"
)

// A history is what is known of one cause.
type history struct {
	place    forecast.Place
	smallest input // of those that gave a finding; nil if none has
	shrinks  int
}

// judge makes findings of a case's faults, and keeps later cases from running into the same.
func (e *explorer) judge(ctx context.Context, in input, out outcome) {
	faults := out.rejections()
	if len(faults) > 0 {
		e.result.Rejected++
	} else {
		faults = out.faults
	}
	known, onlyNoise := e.search.isAvoided(in), !out.planned && len(out.rejections()) == 0
	for _, f := range faults {
		h := e.causes[f.cause]
		if h == nil {
			h = &history{place: e.space.config.PlaceAt(f.file, f.line)}
			e.causes[f.cause] = h
		}
		switch {
		case ctx.Err() != nil:
			return
		case e.banQuoted(in, f):
			continue
		case f.kind == rejection:
			e.isolate(ctx, in, f.cause, in.only(h.place.Inputs).names())
		case h.smallest != nil:
			if !known && f.kind != failedCheck {
				e.avoidAgain(ctx, in, f, h)
			}
		case len(e.suspects(in.only(h.place.Inputs), f)) > 0:
			e.isolate(ctx, in, f.cause, e.suspects(in.only(h.place.Inputs), f))
			continue
		case !e.investigate(ctx, in, f, h):
			continue
		}
		onlyNoise = false
	}
	if onlyNoise {
		e.result.Noise++
	}
}

var mockValue = regexp.MustCompile(`mock[0-9a-f]{8}`)

// suspects returns the variables whose made-up values may be all that is wrong.
func (e *explorer) suspects(in input, f fault) []string {
	return slices.DeleteFunc(in.names(), func(name string) bool {
		_, trust := e.space.byName[name].proposal.Guesses(in[name])
		return f.kind == failedCheck || trust == values.Known || trust == values.Guessed && f.kind != badValue
	})
}

// investigate shrinks a new fault, and reports whether it is a finding.
func (e *explorer) investigate(ctx context.Context, in input, f fault, h *history) bool {
	h.shrinks++
	small, whole := e.shrink(ctx, in, f.cause, h.place)
	f, _ = e.planner.outcomes[e.space.key(small)].find(f.cause)
	if f.kind != failedCheck {
		if e.space.forecast(small).Fails(h.place) && h.smallest == nil {
			e.search.avoid(h.place.Inputs, func(_ input, other *forecast.Forecast) bool { return other.Fails(h.place) })
		} else {
			e.search.avoidValues(small, small.names())
			e.search.avoidValues(in, small.names())
		}
	}
	if len(e.suspects(small, f)) > 0 || f.kind != failedCheck && mockValue.MatchString(f.summary+f.detail) {
		return false
	}
	if h.smallest == nil || len(small) < len(h.smallest) {
		h.smallest = maps.Clone(small)
		if finding := e.finding(f, small, whole); e.result.add(finding, f.cause) {
			e.tell(fmt.Sprintf("Found: %s", finding.heading()))
		}
	}
	return true
}

// avoidAgain deals with another way into a finding.
func (e *explorer) avoidAgain(ctx context.Context, in input, f fault, h *history) {
	const maxShrinks = 3
	switch names := h.smallest.names(); {
	case len(in.only(names)) == len(names):
		e.search.avoidValues(in, names)
	case h.shrinks < maxShrinks:
		e.investigate(ctx, in, f, h)
	default:
		e.search.avoidValues(in, h.place.Inputs)
	}
}

// isolate finds out which variables lead to a fault that is no finding, and avoids their values.
// It spends at most half as many plans on that as there are cases.
func (e *explorer) isolate(ctx context.Context, in input, c cause, suspects []string) {
	const few = 4
	place := e.causes[c].place
	switch {
	case c.kind == rejection && len(suspects) > 0 && len(place.Inputs) <= few:
		e.search.avoidValues(in, place.Inputs) // those at the base too, since a condition often asks for one of them
	case len(suspects) != 1 && e.isolating < e.Cases/2:
		before := e.planner.plans
		fails := e.reproduces(ctx, c)
		if part := in.only(place.Inputs); fails(part) {
			in = part
		}
		e.search.avoidValues(in, fewest(in, fails).names())
		e.isolating += e.planner.plans - before
	default:
		for _, name := range suspects {
			e.search.avoidValues(in, []string{name})
		}
	}
}

var allowedValues = regexp.MustCompile(`(?i)(?:one of|valid values are):? \[?((?:"[^"]+"[, ]*)+)`)

// banQuoted reports whether a fault quotes a made-up string of the input's. If so, no later input has that string.
// If the fault lists the values that are allowed, they take its place.
func (e *explorer) banQuoted(in input, f fault) (quoted bool) {
	const shortest = 4 // of the strings that are unlikely to be there by chance
	if f.kind == failedCheck || f.kind == combination || f.summary == "Duplicate object key" {
		return false
	}
	text := f.summary + " " + f.detail
	for _, name := range in.only(e.causes[f.cause].place.Inputs).names() {
		v := e.space.byName[name]
		guesses, _ := v.proposal.Guesses(in[name])
		for _, guess := range guesses {
			if len(guess) < shortest || !regexp.MustCompile(`(^|[^\w-])`+regexp.QuoteMeta(guess)+`($|[^\w-])`).MatchString(text) {
				continue
			}
			quoted = true
			var allowed []string
			if match := allowedValues.FindStringSubmatch(text); match != nil && f.kind == badValue {
				allowed = strings.FieldsFunc(match[1], func(r rune) bool { return strings.ContainsRune(`", `, r) })
			}
			v.replace(guess, allowed)
		}
	}
	return quoted
}

// replace puts the allowed strings in the place of a guess, in turn. With none, it bans the choices that hold the guess.
func (v *variable) replace(guess string, allowed []string) {
	for i, c := range v.choices[1:] {
		if !slices.Contains(values.Scalars(c.value), guess) {
			continue
		}
		if c.banned = c.banned || len(allowed) == 0; !c.banned {
			v.proposal.Doubt(allowed[i%len(allowed)])
			c.value, _ = cty.Transform(c.value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
				if part.RawEquals(cty.StringVal(guess)) {
					return cty.StringVal(allowed[i%len(allowed)]), nil
				}
				return part, nil
			})
		}
	}
}
