package forecast

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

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
	values map[string]cty.Value // by referent, once asked for
}

// repeat returns the instances that the site's count or for_each makes within in.
func (in instance) repeat(site *Site) (all []instance) {
	attr := site.repetition()
	if attr == nil {
		return []instance{in}
	}
	name := strings.TrimPrefix(attr.Name, "for_") // count or each
	if site.Type == "dynamic" {
		name = site.Iterator()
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
	return &scope{module: child, config: in.config, given: given, values: map[string]cty.Value{}}
}

// unknown returns a scope of the same module in which no variable is known.
func (s *scope) unknown() *scope {
	given := func(string) (cty.Value, bool) { return cty.DynamicVal, true }
	return &scope{module: s.module, config: s.config, given: given, values: map[string]cty.Value{}}
}

// evaluate returns the value of attr, which is unknown if it fails or is missing.
func (in instance) evaluate(attr *hcl.Attribute) cty.Value {
	if attr == nil {
		return cty.DynamicVal
	}
	value, _ := in.try(attr.Expr)
	return value
}

// try returns the value of expr, or else an unknown one and the errors.
func (in instance) try(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	var names namespace
	for _, steps := range in.config.prepare(expr) {
		switch value, bound := in.names[steps[0]]; {
		case bound:
			names.set(value, steps[0])
		case steps[1] == "" || steps[0] == "data" && steps[2] == "":
			names.set(cty.DynamicVal, steps[0])
		case steps[0] == "data":
			names.set(in.value(Referent(steps)), steps[:]...)
		default:
			names.set(in.value(Referent(steps)), steps[:2]...)
		}
	}
	in.config.Work++
	value, diags := expr.Value(&hcl.EvalContext{Variables: names.values(), Functions: in.config.functions})
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return value, nil
}

// A namespace builds the objects that references lead through.
type namespace struct {
	value   *cty.Value
	members map[string]*namespace
}

func (n *namespace) set(value cty.Value, path ...string) {
	for _, name := range path {
		if n.members == nil {
			n.members = map[string]*namespace{}
		}
		if n.members[name] == nil {
			n.members[name] = &namespace{}
		}
		n = n.members[name]
	}
	n.value = &value
}

func (n *namespace) values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(n.members))
	for name, member := range n.members {
		if member.value != nil {
			values[name] = *member.value
		} else {
			values[name] = cty.ObjectVal(member.values())
		}
	}
	return values
}

// value returns what a name such as var.name, local.name or aws_vpc.name stands for.
func (s *scope) value(referent string) cty.Value {
	value, done := s.values[referent]
	if done {
		return value
	}
	value = cty.DynamicVal
	s.values[referent] = value // which ends a cycle
	kind, name, _ := strings.Cut(referent, ".")
	switch site := s.sites[referent]; {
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
	s.values[referent] = value
	return value
}

// objects returns the value of a resource, data or module block: an unknown object for each instance.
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
