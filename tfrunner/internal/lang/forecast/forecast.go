package forecast

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
)

// An Answer is what can be told of a site. A greater one is nearer to yes.
type Answer int

// The answers.
const (
	No Answer = iota
	Maybe
	Yes
)

// maxInstances is the number of a site's instances that are looked at. One unknown instance stands for the rest.
const maxInstances = 32

// A Forecast answers for one input. It evaluates only what it is asked about.
type Forecast struct {
	config    *Config
	root      *eval.Scope
	instances map[*Site][]*eval.Scope
}

// For returns the forecast for values of the root variables. The first layer that sets a variable wins, and the
// others have their defaults.
func (c *Config) For(layers ...map[string]cty.Value) *Forecast {
	given := func(variable string) (cty.Value, bool) {
		for _, values := range layers {
			if value, set := values[variable]; set {
				return value, true
			}
		}
		return cty.NilVal, false
	}
	return &Forecast{config: c, root: c.Root(given), instances: map[*Site][]*eval.Scope{}}
}

// exists tells whether an instance does.
func exists(in *eval.Scope) Answer {
	if in.Maybe {
		return Maybe
	}
	return Yes
}

// Reaches tells whether the site has an instance.
func (f *Forecast) Reaches(site *Site) (answer Answer) {
	for _, in := range f.instancesOf(site) {
		answer = max(answer, exists(in))
	}
	return answer
}

// Crowds reports whether a site has, or may have, more instances than are looked at.
func (f *Forecast) Crowds(site *Site) bool {
	return len(f.instancesOf(site)) > maxInstances || f.Reaches(site) == Maybe
}

// Rejects tells whether a validation or a precondition is false.
func (f *Forecast) Rejects(site *Site) (answer Answer) {
	for i, condition := range f.Values(site, site.Attrs["condition"]) {
		switch holds, err := convert.Convert(condition, cty.Bool); {
		case err != nil || !holds.IsKnown() || holds.IsNull():
			answer = max(answer, Maybe)
		case holds.False():
			answer = max(answer, exists(f.instancesOf(site)[i]))
		}
	}
	return answer
}

// Changes reports whether a variable may have another value than its default.
func (f *Forecast) Changes(site *Site) bool {
	for _, in := range f.instancesOf(site) {
		if !Same(in.Named(site.Ref()), site.Variable.Default) {
			return true
		}
	}
	return false
}

// Same reports whether two values are known to be equal. All nulls are.
func Same(a, b cty.Value) bool {
	return a.IsNull() && b.IsNull() || a.IsWhollyKnown() && a.RawEquals(b)
}

// Values returns the value of one of a site's attributes in each instance that evaluates it. It is unknown where it fails.
func (f *Forecast) Values(site *Site, attr *hcl.Attribute) (all []cty.Value) {
	if attr == nil {
		return slices.Repeat([]cty.Value{cty.DynamicVal}, len(f.instancesOf(site)))
	}
	ofCall := site.callee() != nil
	if attr == site.Repetition() {
		site, ofCall = site.Parent, false
	}
	for _, in := range f.instancesOf(site) {
		if ofCall {
			in = in.Parent
		}
		all = append(all, in.Value(attr.Expr))
	}
	return all
}

// instancesOf returns the scopes of the expressions directly within a site. Those of a module call are within its module.
func (f *Forecast) instancesOf(site *Site) []*eval.Scope {
	if site == nil {
		return []*eval.Scope{f.root}
	}
	all, done := f.instances[site]
	if done {
		return all
	}
	for _, outer := range f.instancesOf(site.Parent) {
		for _, in := range outer.Instances(site.Block, maxInstances) {
			all = append(all, site.enter(in))
		}
		if len(all) > maxInstances {
			all = append(all[:maxInstances], f.anyOf(site))
			break
		}
	}
	f.instances[site] = all
	return all
}

// anyOf returns a scope that stands for all the instances of a site.
func (f *Forecast) anyOf(site *Site) *eval.Scope {
	if site == nil {
		return f.root
	}
	return site.enter(f.anyOf(site.Parent).Any(site.Block))
}

func (s *Site) enter(in *eval.Scope) *eval.Scope {
	if s.callee() == nil {
		return in
	}
	return in.Enter(s.Block)
}
