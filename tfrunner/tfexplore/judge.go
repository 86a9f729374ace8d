package tfexplore

import (
	"context"
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// A history is what is known of one cause.
type history struct {
	place    forecast.Place
	smallest input // of those that gave a finding; nil if none has
	finding  *int  // its index; nil if there is none, or it is listed under another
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
	small, whole := e.shrink(ctx, in, f.cause)
	f, _ = e.planner.outcomes[e.space.key(small)].find(f.cause)
	if f.kind != failedCheck {
		if e.space.forecast(small).Fails(h.place) && h.smallest == nil {
			e.search.avoid(h.place.Inputs, func(_ input, other *forecast.Forecast) bool { return other.Fails(h.place) })
		} else {
			e.search.avoidValues(small, small.names())
			e.search.avoidValues(in, small.names())
		}
	}
	if len(e.space.suspects(small, f.kind)) > 0 || f.quotesAMock() {
		return false
	}
	if h.smallest == nil || len(small) < len(h.smallest) {
		h.smallest = maps.Clone(small)
		e.report(f.cause, e.finding(f, small, whole))
	}
	return true
}

// avoidAgain deals with another way into a finding.
func (e *explorer) avoidAgain(ctx context.Context, in input, f fault, h *history) {
	const maxShrinks = 3
	switch names := h.smallest.names(); {
	case len(in.only(names)) == len(names) && len(names) > 1 && in.only(names).isFlat(): // it seems that any values of them clash
		e.search.avoid(names, func(other input, _ *forecast.Forecast) bool { return len(other.only(names)) == len(names) })
	case len(in.only(names)) == len(names):
		e.search.avoidValues(in, names)
	case h.shrinks < maxShrinks:
		e.investigate(ctx, in, f, h)
	default:
		e.search.avoidValues(in, h.place.Inputs)
	}
}

// report adds a finding. It replaces one that has the same cause, and joins one that seems to: it has the same
// summary, and either the same input, or some of the same variables in the same attribute.
func (e *explorer) report(c cause, f Finding) {
	h, findings := e.causes[c], e.result.Findings
	if h.finding != nil {
		f.Also = findings[*h.finding].Also
		findings[*h.finding] = f
		return
	}
	for i, earlier := range findings {
		other := e.causes[e.reported[i]]
		near := h.place.Attribute == other.place.Attribute && !h.place.Attribute.Empty() && earlier.Detail == f.Detail && h.smallest.setsAny(other.smallest.names())
		if c.kind != failedCheck && earlier.Summary == f.Summary && (near || earlier.VarFile() == f.VarFile()) {
			if !slices.Contains(earlier.Also, f.place()) {
				findings[i].Also = append(findings[i].Also, f.place())
			}
			return
		}
	}
	h.finding, e.result.Findings, e.reported = new(len(findings)), append(e.result.Findings, f), append(e.reported, c)
	e.tell("Found: " + f.heading())
}
