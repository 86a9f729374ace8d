package look

import (
	"context"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// optsIn matches the switches, such as disable_on_destroy, without which a delete may do nothing.
var optsIn = regexp.MustCompile(`_on_(destroy|delet)`)

// Switches returns the arguments that could make a provider report a delete and leave the object:
// all that are on, since nothing tells which a delete reads, and those that are off and plainly about it.
func (t *Target) Switches() (on, off []string) {
	is := func(want cty.Value) []string {
		return t.fields(func(name string, f *schema.Field) bool { return f.Optional && t.planned.GetAttr(name).RawEquals(want) })
	}
	return is(cty.True), slices.DeleteFunc(is(cty.False), func(name string) bool { return !optsIn.MatchString(name) })
}

// Remains reports whether an object that was deleted a moment ago is still there. The target is its last state.
// If a look has found it absent before, wasAbsent saves the proof that its read can tell.
func (p Provider) Remains(ctx context.Context, t *Target, private, identity wire.Message, wasAbsent bool) bool {
	if t.profile.Lingers {
		return false
	}
	if wasAbsent && t.guess == "" {
		return p.Find(ctx, t).Result == Present
	}
	ctx, cancel := context.WithTimeout(ctx, Limit)
	defer cancel()
	sent := answer{t.planned, private, identity}
	got, err := t.read(ctx, p.Call, sent)
	if err != nil || got.state.IsNull() {
		return false
	}
	emptied := t.fields(func(name string, f *schema.Field) bool { // as labels or settings are, which always have a state
		return isArgument(f) && !isZero(t.planned.GetAttr(name)) && isZero(got.state.GetAttr(name))
	})
	return len(emptied) == 0 && (wasAbsent || p.tellsApart(ctx, t, sent, "id"))
}
