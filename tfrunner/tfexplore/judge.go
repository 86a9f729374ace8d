package tfexplore

import (
	"context"
	"fmt"
	"maps"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/forecast"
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
		seen := h != nil
		if !seen {
			h = &history{place: e.space.config.PlaceAt(f.file, f.line)}
			e.causes[f.cause] = h
		}
		switch {
		case ctx.Err() != nil:
			return
		case e.correct(in.only(h.place.Inputs), f):
			continue
		case known && f.kind != failedCheck && seen: // it was made before the last case taught how to avoid it
			onlyNoise = onlyNoise && h.smallest == nil
			continue
		case f.kind == rejection:
			e.isolate(ctx, in, f, in.only(h.place.Inputs).names())
		case h.smallest != nil:
			if f.kind != failedCheck {
				e.avoidAgain(ctx, in, f, h)
			}
		case len(e.space.suspects(in.only(h.place.Inputs), f.kind)) > 0:
			e.isolate(ctx, in, f, e.space.suspects(in.only(h.place.Inputs), f.kind))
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
	if len(e.space.suspects(small, f.kind)) > 0 || f.kind != failedCheck && mockValue.MatchString(f.summary+f.detail) {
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
