package tfupgrade

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// open returns an empty sandbox with the old release for the caller at a place in its batch, and the function that ends its use.
// The same place in the next batch gets the same sandbox, since starting a provider takes longer than a plan.
func (c *check) open(ctx context.Context, by *caller, place int, old tfrunner.Module) (r *tfrunner.Runner, done func() error, err error) {
	cfg := c.cfg
	cfg.Dir, cfg.Vars = old.Dir, old.Vars
	feeds := c.feedsAProgram(by)
	if feeds {
		mocked, _ := tfrunner.Share(tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "hashicorp/external"}}}) // a release may not use it
		cfg.Mocks = slices.Concat(cfg.Mocks, mocked.Mocks)
	}
	if feeds || by.example != nil || place >= len(c.sandboxes) {
		r, err = tfrunner.Sandbox(ctx, cfg)
		return r, r.Close, err
	}
	if r = c.sandboxes[place]; r != nil {
		err = r.SetModule(ctx, old)
	} else if r, err = tfrunner.Sandbox(ctx, cfg); err != nil {
		return nil, r.Close, err
	}
	c.sandboxes[place] = r
	return r, func() error { return r.Destroy(ctx) }, err
}

func (c *check) closeSandboxes() (err error) {
	for _, r := range c.sandboxes {
		err = errors.Join(err, r.Close())
	}
	return err
}

// feedsAProgram reports whether a generated value of a caller may reach the program of an external data source.
// The user may have that run all the same.
func (c *check) feedsAProgram(by *caller) bool {
	if slices.ContainsFunc(c.cfg.Mocks, func(m tfrunner.Mock) bool { return m.Real && path.Base(m.Provider) == "external" }) {
		return false
	}
	return by.example != nil && len(by.input) > 0 || by.input.With(c.added).SetsAny(c.programInputs)
}

// programInputs returns the root variables that bear on an external data source, or on a module that is not installed and may have one.
func (d *digester) programInputs() (names []string) {
	todo := slices.DeleteFunc(slices.Clone(d.Sites), func(site *forecast.Site) bool {
		return !strings.HasPrefix(site.Name, "data.external.") && (site.Type != "module" || !hasObjects(site))
	})
	for i := 0; i < len(todo); i++ {
		reads := d.site(todo[i])
		names, todo = union(names, reads.variables), union(todo, reads.resources)
	}
	return names
}
