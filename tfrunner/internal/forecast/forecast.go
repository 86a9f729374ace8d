package forecast

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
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

// An instance is one repetition of a site: what the expressions directly within it can see.
type instance struct {
	*scope
	names   map[string]cty.Value // count, each and the iterators of dynamic blocks
	certain Answer               // that it exists
}

// A scope is one instance of a module.
type scope struct {
	*module
	config *Config
	given  func(variable string) (cty.Value, bool)
	values map[[2]string]cty.Value // of variables and locals, once asked for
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
	root := &scope{module: c.modules[c.Tree], config: c, given: given, values: map[[2]string]cty.Value{}}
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
		if !Same(in.value("var", site.Labels[0]), site.Variable.Default) {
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

// repeat returns the instances that the site's count or for_each makes within in.
func (in instance) repeat(site *Site) (all []instance) {
	attr := site.repetition()
	if attr == nil {
		return []instance{in}
	}
	name := strings.TrimPrefix(attr.Name, "for_") // count or each
	if site.Type == "dynamic" {
		name = Iterator(site.Block)
	}
	add := func(members map[string]cty.Value) {
		names := map[string]cty.Value{}
		maps.Copy(names, in.names)
		names[name] = cty.ObjectVal(members)
		all = append(all, instance{in.scope, names, in.certain})
	}

	value := in.evaluate(attr)
	count, err := convert.Convert(value, cty.Number)
	switch {
	case !value.IsKnown() || value.IsNull():
	case name == "count" && err == nil:
		n, _ := count.AsBigFloat().Int64()
		for i := range min(n, maxInstances+1) {
			add(map[string]cty.Value{"index": cty.NumberIntVal(i)})
		}
		return all
	case name != "count" && value.CanIterateElements():
		for it := value.ElementIterator(); it.Next() && len(all) <= maxInstances; {
			key, element := it.Element()
			add(map[string]cty.Value{"key": key, "value": element})
		}
		return all
	}
	return []instance{{scope: in.scope, certain: Maybe}}
}

// enter returns the scope of the module that call makes from in.
func (in instance) enter(call *Site, child *module) *scope {
	given := func(variable string) (cty.Value, bool) {
		return in.evaluate(call.Attrs[variable]), call.Attrs[variable] != nil
	}
	return &scope{module: child, config: in.config, given: given, values: map[[2]string]cty.Value{}}
}

// unknown returns a scope of the same module in which no variable is known.
func (s *scope) unknown() *scope {
	given := func(string) (cty.Value, bool) { return cty.DynamicVal, true }
	return &scope{module: s.module, config: s.config, given: given, values: map[[2]string]cty.Value{}}
}

// evaluate returns the value of attr, which is unknown if it fails or is missing.
func (in instance) evaluate(attr *hcl.Attribute) cty.Value {
	if attr == nil {
		return cty.DynamicVal
	}
	value, _ := in.try(attr.Expr)
	return value
}

// try returns the value of expr, or else an unknown one and false.
func (in instance) try(expr hcl.Expression) (cty.Value, bool) {
	names, groups := map[string]cty.Value{}, map[string]map[string]cty.Value{}
	for _, steps := range in.config.prepare(expr) {
		if value, bound := in.names[steps[0]]; bound {
			names[steps[0]] = value
		} else if steps[0] == "data" || steps[1] == "" {
			names[steps[0]] = cty.DynamicVal
		} else {
			if groups[steps[0]] == nil {
				groups[steps[0]] = map[string]cty.Value{}
			}
			groups[steps[0]][steps[1]] = in.value(steps[0], steps[1])
		}
	}
	for name, group := range groups {
		if _, whole := names[name]; !whole {
			names[name] = cty.ObjectVal(group)
		}
	}
	in.config.Work++
	value, diags := expr.Value(&hcl.EvalContext{Variables: names, Functions: in.config.functions})
	if diags.HasErrors() {
		return cty.DynamicVal, false
	}
	return value, true
}

// value returns what a reference such as var.name, local.name or aws_vpc.name stands for.
func (s *scope) value(kind, name string) cty.Value {
	key := [2]string{kind, name}
	value, done := s.values[key]
	if done {
		return value
	}
	value = cty.DynamicVal
	s.values[key] = value // which ends a cycle
	switch site := s.sites[kind+"."+name]; {
	case kind == "local":
		value = instance{scope: s}.evaluate(s.locals[name])
	case site == nil:
	case kind != "var":
		value = s.objects(site)
	default:
		value = site.Variable.Default
		if given, ok := s.given(name); ok {
			value = site.Variable.Convert(given)
		}
	}
	s.values[key] = value
	return value
}

// objects returns the value of a resource or module block: an unknown object for each instance.
func (s *scope) objects(site *Site) cty.Value {
	all := instance{scope: s, certain: Yes}.repeat(site)
	if len(all) > maxInstances || len(all) == 1 && all[0].names == nil {
		return cty.DynamicVal
	}
	if site.Attrs["count"] != nil {
		return cty.TupleVal(slices.Repeat([]cty.Value{cty.DynamicVal}, len(all)))
	}
	byKey := map[string]cty.Value{}
	for _, in := range all {
		key := in.names["each"].GetAttr("key")
		if !key.IsKnown() || key.IsNull() || key.Type() != cty.String {
			return cty.DynamicVal
		}
		byKey[key.AsString()] = cty.DynamicVal
	}
	return cty.ObjectVal(byKey)
}
