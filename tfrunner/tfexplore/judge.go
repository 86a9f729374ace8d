package tfexplore

import (
	"context"
	"maps"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// A history is what is known of one cause.
type history struct {
	place    forecast.Place
	smallest inputs.Input // of those that gave a finding; nil if none has
	shrinks  int
}

// judge makes findings of a case's faults, and keeps later cases from running into the same.
func (e *explorer) judge(ctx context.Context, in inputs.Input, out outcome) {
	faults := out.rejections()
	if len(faults) > 0 {
		e.result.Rejected++
	} else {
		faults = out.faults
	}
	known, onlyNoise := e.search.IsAvoided(in), !out.planned && len(out.rejections()) == 0
	for _, f := range faults {
		id, _ := e.identify(f)
		h := e.causes[f.cause]
		e.seen[id] = true
		seen := h != nil
		if !seen {
			h = &history{place: e.config.PlaceAt(f.file, f.line)}
			e.causes[f.cause] = h
		}
		switch {
		case ctx.Err() != nil:
			return
		case e.space.Correct(in.Only(h.place.Inputs), f.kind, f.summary, f.detail):
			continue
		case known && f.kind != inputs.FailedCheck && seen: // it was made before the last case taught how to avoid it
			onlyNoise = onlyNoise && h.smallest == nil
			continue
		case f.kind == inputs.Rejection:
			e.isolate(ctx, in, f, in.Only(h.place.Inputs).Names())
		case h.smallest != nil:
			if f.kind != inputs.FailedCheck {
				e.avoidAgain(ctx, in, f, h)
			}
		case len(e.space.Suspects(in.Only(h.place.Inputs), f.kind)) > 0 && !e.failsForAny(ctx, in.Only(h.place.Inputs), f):
			e.isolate(ctx, in, f, e.space.Suspects(in.Only(h.place.Inputs), f.kind))
			continue
		case !e.investigate(ctx, in, f, h):
			continue
		}
		onlyNoise = false
	}
	if onlyNoise {
		e.addNoise(faults)
	}
}

// investigate shrinks a new fault, and reports whether it is a finding.
func (e *explorer) investigate(ctx context.Context, in inputs.Input, f fault, h *history) bool {
	h.shrinks++
	small, whole := e.shrink(ctx, in, f.cause)
	f, _ = e.outcomes[e.space.Key(small)].find(f.cause)
	misuse := e.misuse(f, small)
	if misuse != "" { // which must not hide a failure of the same line that is the module's
		if other := e.search.Invited(h.place); other != nil && e.gives(ctx, other, f.cause) {
			small = other
			f, _ = e.outcomes[e.space.Key(small)].find(f.cause)
			misuse = e.misuse(f, small)
		}
	}
	if f.kind != inputs.FailedCheck {
		if e.space.Forecast(small).Fails(h.place) && h.smallest == nil {
			e.search.Avoid(h.place.Inputs, func(_ inputs.Input, other *forecast.Forecast) bool { return other.Fails(h.place) })
		} else {
			e.search.AvoidValues(small, small.Names())
			e.search.AvoidValues(in, small.Names())
		}
	}
	if len(e.space.Suspects(small, f.kind)) > 0 && !e.failsForAny(ctx, small, f) || f.quotesAMock() {
		return false
	}
	if h.smallest == nil || len(small) < len(h.smallest) {
		h.smallest = maps.Clone(small)
	}
	found := e.finding(f, small, whole)
	if !found.advice {
		found.Misuse, found.advice = misuse, misuse != ""
	}
	e.report(found)
	return true
}

// misuse says why a failure of the module's expressions is not the module's fault, or returns "" if it is.
func (e *explorer) misuse(f fault, smallest inputs.Input) string {
	place := e.causes[f.cause].place
	switch {
	case f.kind == inputs.FailedCheck || inputs.IsMiswritten(f.summary) || inputs.IsProviders(f.kind, f.summary, f.detail):
		return ""
	case f.summary == "Duplicate object key":
		return "two elements have the same key"
	case f.kind == inputs.Evaluation && f.summary == "Incorrect attribute value type": // the shape is wrong, whatever the value
		return ""
	case repetitionFault.MatchString(f.summary): // which no other value would mend
	case f.mockAdvice != "" && !e.space.Forecast(smallest).Fails(place):
		return "it depends on what a mock made up"
	default:
		if guess := e.space.Guess(smallest, place, strings.Contains(f.summary, "function")); guess != "" {
			return "the value of " + guess + " is made up"
		}
	}
	return e.space.Misuse(smallest, place)
}

// avoidAgain deals with another way into a finding.
func (e *explorer) avoidAgain(ctx context.Context, in inputs.Input, f fault, h *history) {
	const maxShrinks = 3
	switch names := h.smallest.Names(); {
	case len(in.Only(names)) == len(names) && len(names) > 1 && in.Only(names).IsFlat(): // it seems that any values of them clash
		e.search.Avoid(names, func(other inputs.Input, _ *forecast.Forecast) bool { return len(other.Only(names)) == len(names) })
	case len(in.Only(names)) == len(names):
		e.search.AvoidValues(in, names)
	case h.shrinks < maxShrinks:
		e.investigate(ctx, in, f, h)
	default:
		e.search.AvoidValues(in, h.place.Inputs)
	}
}
