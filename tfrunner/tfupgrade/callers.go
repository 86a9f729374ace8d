package tfupgrade

import (
	"context"
	"errors"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

const (
	batchSize = 4 // the callers that are made before the outcome of any is known, on every machine
	maxMends  = 5 // of a caller that the old release refuses
	maxTries  = 3 // at one goal
	maxJoined = 8 // the goals of one caller
)

// newCaller returns the caller for an input, which is the one that has been tried if there is one.
func (c *check) newCaller(in inputs.Input) *caller {
	in = c.required.With(in)
	key := c.old.space.Key(in)
	if c.tried[key] == nil {
		c.tried[key] = &caller{input: in}
		if c.tried[key].Name = Generated; key == c.old.space.Key(c.required) {
			c.tried[key].Name = "the defaults"
		}
	}
	return c.tried[key]
}

// findBase returns a caller near the defaults that the old release applies for, or nil. Where the defaults will not
// do, it follows Terraform's complaints, and then starts again from what an example passes.
func (c *check) findBase(ctx context.Context) (*caller, error) {
	const maxStarts = 3
	c.required = c.old.space.Required()
	starts := append([]inputs.Input{nil}, c.written...)
	for _, start := range starts[:min(len(starts), maxStarts)] {
		for by := c.newCaller(start); by != nil && by.shows == nil; by = c.mend(by, 2*maxMends) {
			if _, err := c.tryAll(ctx, []*caller{by}); err != nil {
				return nil, err
			}
			switch _, refused := errors.AsType[*tfrunner.Error](by.oldErr); {
			case by.oldErr == nil:
				if c.required = by.input.Only(c.required.Names()); len(by.input) == len(c.required) {
					by.Name, c.result.Callers[0].Name = "the defaults", "the defaults"
				}
				return by, nil
			case !refused && start == nil && by.mends == 0:
				return nil, by.oldErr
			case failedToInit(by.oldErr):
				c.stuck = true
				return nil, nil
			}
		}
	}
	return nil, nil
}

// mend learns from a caller that the old release refused, and returns one like it that may do better, or nil.
func (c *check) mend(by *caller, most int) *caller {
	in, space := by.input, c.old.space
	for _, d := range diagnostics(by.oldErr) {
		place := c.old.PlaceAt(d.File, d.Line)
		if !slices.ContainsFunc(c.pitfalls, func(known forecast.Place) bool { return known.Attribute == place.Attribute }) {
			c.pitfalls = append(c.pitfalls, place)
		}
		names := place.Inputs
		if c.old.sites["var."+d.Variable] != nil {
			names = []string{d.Variable}
		}
		avoiding := func(pitfalls []forecast.Place) inputs.Input {
			return space.Mend(in, names, d.Summary, d.Detail, c.random, func(trial inputs.Input) bool {
				trial = c.required.With(trial)
				return !slices.ContainsFunc(pitfalls, space.Forecast(trial).Fails) && c.meets(trial, by.goals)
			})
		}
		if better := avoiding(c.pitfalls); space.Key(better) != space.Key(in) {
			in = better
		} else { // no one change avoids them all
			in = avoiding(nil)
		}
	}
	mended := c.newCaller(in)
	if by.mends >= most || mended.shows != nil {
		return nil
	}
	mended.goals, mended.mends = by.goals, by.mends+1
	return mended
}

func (c *check) view(in inputs.Input) view {
	adapted, _ := c.adapt(in)
	return view{in, c.old.space.Forecast(in), c.next.space.Forecast(adapted)}
}

// meets reports whether an input is forecast to meet all of the goals.
func (c *check) meets(in inputs.Input, goals []*goal) bool {
	v := c.view(in)
	return !slices.ContainsFunc(goals, func(g *goal) bool { return !g.holds(v) })
}

// generate tries inputs around a base: first those that meet the goals, and then others that vary what bears on them.
func (c *check) generate(ctx context.Context, base inputs.Input) error {
	var names []string
	var sites []*forecast.Site
	for _, g := range c.goals {
		names, sites = append(names, g.names...), append(sites, g.site)
	}
	search := inputs.NewSearch(c.old.space.Around(base, union(names), sites), c.random)
	var batch []*caller
	for applied, refused := 1, 0; applied < c.Cases && refused < maxMends*c.Cases; {
		size := min(batchSize, c.Cases-applied)
		batch = c.aim(search, base, batch[:min(len(batch), size)], size)
		if len(batch) == 0 && refused < c.Cases {
			for _, in := range search.Next(size) {
				batch = append(batch, c.newCaller(base.With(in)))
			}
		}
		if len(batch) == 0 {
			return nil
		}
		outcomes, err := c.tryAll(ctx, slices.DeleteFunc(union(batch), func(by *caller) bool { return by.shows != nil }))
		if err != nil {
			return err
		}
		batch = nil
		for _, out := range outcomes {
			if search.Record(out.input, out.oldErr == nil); out.oldErr == nil {
				applied++
				continue
			}
			refused++
			c.excuse(out.caller)
			if mended := c.mend(out.caller, maxMends); mended != nil && len(out.goals) > 0 {
				batch = append(batch, mended)
			}
		}
	}
	for _, g := range c.pending(nil) { // the cases have run out
		g.owed = g.aim != reach && g.aim != vary && (g.owed || c.seek(search, base, g) != nil)
	}
	return nil
}

// excuse notes the goals that no caller of the old release may meet, as when the new one mends a bug: the old release
// has refused this caller in the block that they are about, or where the new one would, and not for a generated value.
func (c *check) excuse(by *caller) {
	for _, d := range diagnostics(by.oldErr) {
		if len(c.old.space.Suspects(by.input.Only(c.old.PlaceAt(d.File, d.Line).Inputs), inputs.KindOf(d.Summary, d.Detail))) == 0 {
			for _, g := range by.goals {
				g.excused = g.excused || covers(blockOf(d.Address), g.subject) || len(by.goals) == 1 && (d.Address == "" || g.aim == fail)
			}
		}
	}
}

// pending returns the goals that are still worth a try, and that none of the batch aims at.
func (c *check) pending(batch []*caller) []*goal {
	return slices.DeleteFunc(slices.Clone(c.goals), func(g *goal) bool {
		return g.met || g.tries >= maxTries || slices.ContainsFunc(batch, func(by *caller) bool { return slices.Contains(by.goals, g) })
	})
}

func (c *check) seek(search *inputs.Search, base inputs.Input, g *goal) inputs.Input {
	return search.Seek(g.site, g.names, g.aim == fail && !g.plain, func(in inputs.Input) bool { return g.holds(c.view(base.With(in))) })
}

// aim fills a batch with callers that meet pending goals. One caller takes several, unless it is likely to fail.
func (c *check) aim(search *inputs.Search, base inputs.Input, batch []*caller, size int) []*caller {
	var drafts []*caller
	alone := func(g *goal) bool { return g.aim == fail || g.tries > 0 }
	for _, g := range c.pending(batch) {
		open := slices.DeleteFunc(slices.Clone(drafts), func(d *caller) bool { return alone(g) || alone(d.goals[0]) || len(d.goals) >= maxJoined })
		full := len(batch)+len(drafts) >= size
		if full && len(open) == 0 {
			continue
		}
		in := c.seek(search, base, g)
		if in == nil {
			g.tries = maxTries
			continue
		}
		g.owed = true
		if i := slices.IndexFunc(open, func(d *caller) bool {
			return !search.IsAvoided(d.input.With(in)) && c.meets(base.With(d.input).With(in), append(slices.Clip(d.goals), g))
		}); i >= 0 {
			open[i].input, open[i].goals = open[i].input.With(in), append(open[i].goals, g)
		} else if !full {
			drafts = append(drafts, &caller{input: in, goals: []*goal{g}})
		}
	}
	for _, d := range drafts {
		search.Take(d.input)
		by := c.newCaller(base.With(d.input))
		by.goals, batch = append(by.goals, d.goals...), append(batch, by)
		for _, g := range d.goals {
			g.tries++
		}
	}
	return batch
}
