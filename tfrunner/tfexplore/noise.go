package tfexplore

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
)

// Noise is a failure that a made-up value may be to blame for. It is no finding, but it wastes a case and hides
// what lies behind it, so each must teach something. The same goes for a rejection that was not forecast.

// quotesAMock reports whether Terraform's own words hold a value that a mock made up.
func (f fault) quotesAMock() bool {
	return f.kind != inputs.FailedCheck && madeup.Token.MatchString(f.words())
}

// words returns what Terraform itself said, without what the mocks add about the values that the line reads.
func (f fault) words() string {
	return f.summary + " " + strings.Replace(f.detail, f.mockAdvice, "", 1)
}

// failsForAny reports whether a fault is the module's though in has values of a guessed shape: the expression is miswritten,
// or the module plans with those alone and the expression fails whatever their elements are.
func (e *explorer) failsForAny(ctx context.Context, in inputs.Input, f fault) bool {
	if inputs.IsMiswritten(f.summary) {
		return true
	}
	guessed := in.Only(e.space.Suspects(in, f.kind))
	return f.kind == inputs.Evaluation && len(guessed) < len(in) && e.space.FailsForAny(in, e.causes[f.cause].place) &&
		slices.ContainsFunc(e.planAll(ctx, []inputs.Input{guessed}), func(out outcome) bool { return out.planned })
}

func (e *explorer) addNoise(faults []fault) {
	e.result.Noise++
	for _, f := range faults {
		n := Noise{File: filepath.ToSlash(f.file), Line: f.line, Summary: f.summary}
		i := slices.IndexFunc(e.result.Noises, func(other Noise) bool { return other.File == n.File && other.Line == n.Line })
		if i < 0 {
			i, e.result.Noises = len(e.result.Noises), append(e.result.Noises, n)
		}
		e.result.Noises[i].Cases++
	}
}

// isolate keeps later cases from a fault that is no finding. To tell which of several suspects are to blame it plans,
// but in all at most half as often as there are cases.
func (e *explorer) isolate(ctx context.Context, in inputs.Input, f fault, suspects []string) {
	const few = 4
	switch place := e.causes[f.cause].place; {
	case f.kind == inputs.Rejection && len(suspects) > 0 && len(place.Inputs) <= few:
		e.search.AvoidValues(in, place.Inputs) // those at the base too, since a condition often asks for one of them
	case f.kind != inputs.Rejection && e.space.Forecast(in).Fails(place):
		e.search.Avoid(place.Inputs, func(other inputs.Input, forecast *forecast.Forecast) bool {
			return len(e.space.Suspects(other.Only(place.Inputs), f.kind)) > 0 && forecast.Fails(place)
		})
		return
	case len(suspects) != 1 && e.isolating < e.Cases/2:
		before, fails := e.result.Plans, e.reproduces(ctx, in, f.cause)
		suspects = inputs.Fewest(inputs.Narrow(in, place, fails), fails).Names()
		e.search.AvoidValues(in, suspects)
		e.isolating += e.result.Plans - before
	default:
		for _, name := range suspects {
			e.search.AvoidValues(in, []string{name})
		}
	}
	if len(suspects) == 1 {
		e.space.Strike(suspects[0])
	}
}
