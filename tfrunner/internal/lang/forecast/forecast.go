package forecast

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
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
	root      instance
	instances map[*Site][]instance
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
	root := &scope{module: c.modules[c.Tree], config: c, given: given, values: map[string]cty.Value{}}
	return &Forecast{config: c, root: instance{scope: root, certain: Yes}, instances: map[*Site][]instance{}}
}

// Reaches tells whether the site has an instance.
func (f *Forecast) Reaches(site *Site) (answer Answer) {
	for _, in := range f.instancesOf(site) {
		answer = max(answer, in.certain)
	}
	return answer
}

// Rejects tells whether a validation or a precondition is false.
func (f *Forecast) Rejects(site *Site) (answer Answer) {
	for _, in := range f.instancesOf(site) {
		switch holds, err := convert.Convert(in.evaluate(site.Attrs["condition"]), cty.Bool); {
		case err != nil || !holds.IsKnown() || holds.IsNull():
			answer = max(answer, Maybe)
		case holds.False():
			answer = max(answer, in.certain)
		}
	}
	return answer
}

// Changes reports whether a variable may have another value than its default.
func (f *Forecast) Changes(site *Site) bool {
	for _, in := range f.instancesOf(site) {
		if !Same(in.value(site.Name), site.Variable.Default) {
			return true
		}
	}
	return false
}

func (f *Forecast) instancesOf(site *Site) []instance {
	if site == nil {
		return []instance{f.root}
	}
	all, done := f.instances[site]
	if done {
		return all
	}
	for _, outer := range f.instancesOf(site.Parent) {
		all = append(all, outer.repeat(site)...)
	}
	if len(all) > maxInstances {
		all = append(all[:maxInstances], instance{scope: all[0].unknown(), certain: Maybe})
	}
	if child := site.callee(); child != nil {
		for i, caller := range all {
			all[i] = instance{scope: caller.enter(site, f.config.modules[child]), certain: caller.certain}
		}
	}
	f.instances[site] = all
	return all
}
