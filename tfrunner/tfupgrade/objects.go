package tfupgrade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// An effect is a change that the upgrade makes to an object that exists.
type effect struct {
	*tfplan.Change
	at       location
	deciding []tfplan.Difference // those that force a replacement, or else all
	needs    []tfaddr.Address    // the blocks that it depends on
	entry    *entry              // that tells of it, or of its cause
}

// judgeObjects makes a finding for each cause of the changes in a caller's plan.
func (c *check) judgeObjects(out *outcome, found findings) {
	effects, suggestions := effectsOf(out), out.upgrade.SuggestMoves()
	for i, x := range effects {
		name := x.at.rename(x.Name())
		if x.entry = cmp.Or(c.editBehind(out, x, found), causeAmong(effects[:i], x, out.upgrade)); x.entry != nil {
			if x.Destroys() && x.entry.Kind != kindFails { // a caller whose value is refused gets no further
				x.entry.Follows = union(x.entry.Follows, []string{name})
			}
			continue
		}
		e := &entry{block: x.at.block(cmp.Or(x.PreviousAddress, x.Address))}
		e.Subject, e.Objects, e.Details = x.at.block(x.Address), []string{name}, describe(x.deciding)
		switch {
		case x.Action == tfplan.Forget:
			e.Kind, e.Summary = kindForgotten, "is no longer managed, and stays alive"
		case x.Action == tfplan.Update || x.Action == tfplan.NoOp || x.Action == tfplan.Move:
			e.Kind, e.Summary = kindUpdated, "is updated in place"
		case x.Remains():
			e.severity, e.Kind, e.Summary = breaking, kindReplaced, "is replaced"
			if len(x.deciding) > 0 {
				e.topic = argumentOf(x.deciding[0].Path)
			}
		default:
			e.severity, e.Kind, e.Summary = breaking, kindDeleted, "is deleted"
		}
		if why := x.Why(); len(e.Details) == 0 && why != "" {
			e.Details = []string{why}
		}
		pattern, _ := tfaddr.ParsePattern(x.Address.String())
		if x.Guess != "" {
			e.severity, e.Summary = doubt, "may be "+e.Kind+", but that is a guess, because "+x.Guess
		} else if err := out.upgrade.CountErr(pattern); err != nil && e.Kind == kindDeleted {
			e.severity, e.Summary, e.Details = doubt, "may be deleted", lines(err.Error())
		}
		x.addMoves(e, suggestions)
		found.add(e)
		x.entry = found[e.key()]
	}
	for _, change := range out.upgrade.Changes() {
		at := out.example.locate(change.Address)
		if change.Action == tfplan.Create && !slices.ContainsFunc(effects, func(x *effect) bool { return x.Action == tfplan.Delete && x.Address.Type == change.Address.Type }) {
			e := declared(safe, kindAdded, at.block(change.Address), "is added")
			if c.old.sites[e.Subject] != nil || at.foreign {
				e.Summary = "gains instances"
			}
			found.add(e)
		}
	}
}

// effectsOf returns the changes that the old release would not make by itself, each after those that may be its cause.
func effectsOf(out *outcome) (effects []*effect) {
	anyway := map[tfaddr.Address]*tfplan.Change{}
	if out.again != nil {
		for _, change := range out.again.Resources() {
			anyway[change.Address] = change
		}
	}
	graph, noGraph := out.upgrade.Graph()
	for _, change := range out.upgrade.Resources() {
		x := &effect{Change: change, at: out.example.locate(change.Address)}
		harmless := slices.Contains([]tfplan.Action{tfplan.NoOp, tfplan.Move, tfplan.Import}, x.Action) && x.Guess == ""
		if harmless || x.Action == tfplan.Create || x.Address.Mode != tfaddr.Managed || x.Skipped || x.at.foreign && out.example.nulled {
			continue
		}
		if x.Remains() {
			x.deciding = slices.DeleteFunc(x.Diff(), func(d tfplan.Difference) bool { return x.Destroys() && !d.ForcesReplacement })
		}
		if noise := anyway[cmp.Or(x.PreviousAddress, x.Address)]; noise != nil && noise.Action == x.Action {
			same := noise.Diff()
			x.deciding = slices.DeleteFunc(x.deciding, func(d tfplan.Difference) bool {
				return slices.ContainsFunc(same, func(other tfplan.Difference) bool { return other.String() == d.String() })
			})
			if x.Destroys() && noise.Guess == "" || len(x.deciding) == 0 {
				continue
			}
		}
		if noGraph == nil && x.Remains() { // without one, each is a cause of its own
			x.needs, _ = graph.AllDependencies(x.Address.Block().String())
		}
		effects = append(effects, x)
	}
	rank := func(x *effect) int {
		if !x.Remains() {
			return -1
		}
		return len(x.needs) // which is more than any of those needs
	}
	slices.SortStableFunc(effects, func(a, b *effect) int { return rank(a) - rank(b) })
	return effects
}

// causeAmong returns the entry of an earlier effect if x only follows from it: x waits for values of an object that is
// made anew, or whose action is a guess.
func causeAmong(earlier []*effect, x *effect, plan *tfplan.Plan) *entry {
	if slices.ContainsFunc(x.deciding, func(d tfplan.Difference) bool { return d.After.IsKnown() }) {
		return nil
	}
	for _, cause := range earlier {
		if slices.ContainsFunc(x.needs, func(block tfaddr.Address) bool {
			if cause.Action != tfplan.Delete {
				return block == cause.Address.Block() && (cause.Destroys() || cause.Guess != "" && x.Guess != "")
			}
			successors, _ := plan.Select(block.String())
			return block.Type == cause.Address.Type && slices.ContainsFunc(successors, func(c *tfplan.Change) bool { return c.Action == tfplan.Create })
		}) && (cause.entry.severity == breaking || x.Guess != "") {
			return cause.entry
		}
	}
	return nil
}

// editBehind returns the entry of a variable that the caller had to edit, if x may only follow from that.
func (c *check) editBehind(out *outcome, x *effect, found findings) *entry {
	id := x.at.block(cmp.Or(x.PreviousAddress, x.Address))
	was, is := c.old.sites[id], c.next.successor(id)
	if was == nil || is == nil || len(out.edited) == 0 {
		return nil
	}
	var reads []string
	for r, site := range map[*release]*forecast.Site{c.old: was, c.next: is} {
		if !x.Remains() {
			reads = append(reads, r.Inputs(site)...)
		}
		for _, d := range x.deciding {
			reads = append(reads, r.InputsOf(site, site.Attrs[argumentOf(d.Path)])...)
		}
	}
	for _, name := range slices.Sorted(slices.Values(shared(out.edited, reads))) {
		for _, key := range slices.Concat(sortedKeys(found), sortedKeys(c.found)) {
			if e := cmp.Or(found[key], c.found[key]); e.Subject == "var."+name && e.severity == breaking {
				return e
			}
		}
	}
	return nil
}

// addMoves gives e the moved blocks that would save x. If one moves a whole module, that is the subject.
func (x *effect) addMoves(e *entry, suggestions []tfplan.Suggestion) {
	for _, s := range suggestions {
		for _, move := range s.Moves {
			if from, err := tfaddr.ParsePattern(move.From); err != nil || !from.Match(x.Address) {
				continue
			}
			moves := []tfplan.MovedBlock{move}
			if _, notResource := tfaddr.Parse(move.From); s.Cause == tfplan.IndexShift {
				moves, e.Details = s.Moves, append(e.Details, strings.ReplaceAll(s.Explanation, x.at.from, x.at.to))
			} else if notResource != nil && strings.HasPrefix(move.From, x.at.from) {
				e.Subject = x.at.rename(move.From)
			}
			for _, m := range moves {
				e.Moves = append(e.Moves, tfplan.MovedBlock{From: x.at.rename(m.From), To: x.at.rename(m.To)})
			}
		}
	}
}

// describe returns a line for each of the first differences.
func describe(differences []tfplan.Difference) (lines []string) {
	const most, columns = 8, 300
	for _, d := range differences[:min(len(differences), most)] {
		lines = append(lines, console.Cut(d.String(), columns))
	}
	if len(differences) > most {
		lines = append(lines, "and "+console.Count(len(differences)-most, "more difference"))
	}
	return lines
}
