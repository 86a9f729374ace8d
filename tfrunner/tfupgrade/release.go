package tfupgrade

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A release is one version of a module, indexed.
type release struct {
	*forecast.Config
	space *inputs.Space // nil until it is asked for

	// A site's id is its address, and for a nested block its path too, so that it is the same in both releases.
	sites map[string]*forecast.Site
	ids   map[*forecast.Site]string
	calls map[*source.Tree]*forecast.Site
	moves []move
}

// A move is a moved or a removed block. Its addresses start at the root module, and have no keys.
type move struct {
	from, to string
	module   *source.Tree
	block    *source.Block
}

func newRelease(tree *source.Tree) *release {
	r := &release{Config: forecast.New(tree), sites: map[string]*forecast.Site{}, ids: map[*forecast.Site]string{}, calls: map[*source.Tree]*forecast.Site{}}
	for _, site := range r.Sites {
		name := site.Address()
		if site.Holder != nil {
			name += "." + cmp.Or(strings.Join(site.Path, "."), site.Type)
		}
		id := name
		for n := 2; r.sites[id] != nil; n++ {
			id = fmt.Sprintf("%s (%d)", name, n)
		}
		if r.sites[id], r.ids[site] = site, id; site.Type == "module" {
			r.calls[site.Module.Calls[site.Labels[0]]] = site
		}
	}
	for m := range tree.All() {
		for _, b := range slices.Concat(m.OfType("moved"), m.OfType("removed")) {
			r.moves = append(r.moves, move{m.Prefix() + endpoint(b.Attrs["from"]), m.Prefix() + endpoint(b.Attrs["to"]), m, b})
		}
	}
	return r
}

// lineOf returns the file, from the root module, and the line at which some of the release's code starts.
func (r *release) lineOf(at hcl.Range) string {
	file, _ := filepath.Rel(r.Tree.Dir, at.Filename)
	return fmt.Sprintf("%s:%d", filepath.ToSlash(file), at.Start.Line)
}

// endpoint returns the address in an argument of a moved block, without its keys.
func endpoint(attr *hcl.Attribute) (address string) {
	if attr == nil {
		return ""
	}
	steps, _ := hcl.AbsTraversalForExpr(attr.Expr)
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			address = step.Name
		case hcl.TraverseAttr:
			address += "." + step.Name
		}
	}
	return address
}

// covers reports whether id is that of the block at address, or of something within it.
func covers(address, id string) bool { return id == address || strings.HasPrefix(id, address+".") }

func (r *release) isMoveTarget(id string) bool {
	return slices.ContainsFunc(r.moves, func(m move) bool { return covers(m.to, id) })
}

// successor returns the site that stands for one of the old release, or nil.
func (r *release) successor(id string) *forecast.Site {
	for range r.moves {
		i := slices.IndexFunc(r.moves, func(m move) bool { return m.from != m.to && covers(m.from, id) })
		if r.sites[id] != nil || i < 0 {
			break
		}
		id = r.moves[i].to + strings.TrimPrefix(id, r.moves[i].from)
	}
	return r.sites[id]
}

// prepare works out the release's inputs, and returns the mistakes in the sources. Other, if set, lends its values.
func (r *release) prepare(sources []tfvars.Source, other *forecast.Config, random *rand.Rand) (mistakes, err error) {
	set, mistakes := vars.Resolve(r.Tree.Module, r.Tree.Dir, sources...)
	if e, ok := errors.AsType[*vars.Error](mistakes); ok && vars.OnlyMissing(e) {
		mistakes = nil
	}
	r.space, err = inputs.NewSpace(r.Config, (*tfvars.Set)(set), inputs.Options{Other: other}, random)
	return mistakes, err
}

// newlyRequired returns what a caller of old would have to add: the old default, or else a generated value.
func (r *release) newlyRequired(old *release) inputs.Input {
	added := r.space.Required()
	for name := range added {
		switch was := old.sites["var."+name]; {
		case r.sites["var."+name].Attrs["default"] != nil, was != nil && was.Attrs["default"] == nil:
			delete(added, name)
		case was != nil:
			added[name] = was.Variable.Default
		}
	}
	return added
}
