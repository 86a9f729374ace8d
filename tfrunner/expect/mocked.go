package expect

import (
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// mayOffend reports whether c offends, or would with another action that a mock's guess may stand for.
func mayOffend(c *tfplan.Change, offends func(*tfplan.Change) bool) bool {
	if c.Guess == "" {
		return offends(c)
	}
	return slices.ContainsFunc([]tfplan.Action{c.Action, tfplan.Update, tfplan.Replace}, func(action tfplan.Action) bool {
		other := *c
		other.Action = action
		return offends(&other)
	})
}

// onlyIdentifiers reports whether all that is made up in v is ids, ARNs and the like. If such a
// value equals the wanted one, that is no accident: the two were wired together.
func onlyIdentifiers(v tfplan.Value) bool {
	parts := slices.AppendSeq(v.Elements(), maps.Values(v.Members()))
	if len(parts) == 0 && v.IsMadeUp() {
		text, err := tfplan.As[string](v.AllowMadeUp())
		return err == nil && madeup.Identifies(text)
	}
	return !slices.ContainsFunc(parts, func(part tfplan.Value) bool { return !onlyIdentifiers(part) })
}

// counting is guarded for a check of which instances there are, which a made-up count must not decide.
func counting(pattern string, check tfplan.Check) tfplan.Check {
	return guarded(func(p *tfplan.Plan) error {
		parsed, _ := tfaddr.ParsePattern(pattern) // the check reports a malformed one
		if err := p.CountErr(parsed); err != nil {
			return err
		}
		return check(p)
	})
}
