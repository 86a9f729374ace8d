package mock

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// wanted returns, by attribute, values with which a made-up result agrees with the query.
func (q query) wanted(in inventor) map[string]cty.Value {
	values, tags := merged(q.arguments), map[string]cty.Value{}
	for _, f := range q.filters {
		if len(f.patterns) == 0 {
			continue
		}
		v := f.patterns[0]
		if strings.Contains(v, "*") {
			v = strings.ReplaceAll(v, "*", in.builtIn("token", place{}.attribute(f.attribute)))
		}
		if v = strings.ReplaceAll(v, "?", "0"); f.key != "" {
			tags[f.key] = cty.StringVal(v)
		} else {
			values[f.attribute] = cty.StringVal(v)
		}
	}
	if len(tags) > 0 {
		values["tags"] = cty.MapVal(tags)
	}
	return values
}

// heed gives the unknown attributes of a data source the values that its filters ask for, and returns their names.
// They count as made up, since a filter's name need not mean the attribute of that name.
func (c *call) heed(v cty.Value, wanted map[string]cty.Value, supplied cty.Value) (_ cty.Value, madeUp []string) {
	for asked, value := range wanted {
		name := attributeFor(c.typ.Name, c.schema.Type, asked)
		if c.schema.Fields[name] == nil || v.GetAttr(name).IsKnown() || supplied.Type().HasAttribute(name) {
			continue
		}
		if value, err := convert.Convert(value, c.schema.Fields[name].Type); err == nil {
			v, madeUp = withAttribute(v, name, value), append(madeUp, name)
		}
	}
	return v, madeUp
}

// align makes the lists of a data source such as aws_subnets agree with its query, and with each other: ids[0] is items[0].id.
// Only what is made up gives way.
func (c *call) align(v cty.Value, wanted map[string]cty.Value, madeUp []string) cty.Value {
	if !strings.HasSuffix(c.typ.Name, "s") {
		return v
	}
	for _, name := range slices.Sorted(maps.Keys(c.schema.Fields)) {
		f := c.schema.Fields[name]
		if f.Optional || !f.Computed || !isListOf(f.Type, cty.Type.IsObjectType) || v.GetAttr(name).IsNull() {
			continue
		}
		items := v.GetAttr(name).AsValueSlice()
		invented := slices.Contains(madeUp, name) && len(items) > 0
		for _, attribute := range slices.Sorted(maps.Keys(f.Type.ElementType().AttributeTypes())) {
			typ, plural := f.Type.ElementType().AttributeType(attribute), attribute+"s"
			asked, err := convert.Convert(orNull(wanted[attribute]), typ)
			isAsked := invented && err == nil && !asked.IsNull()
			for i := 0; isAsked && i < len(items); i++ {
				items[i] = withAttribute(items[i], attribute, asked)
			}
			switch list := c.schema.Fields[plural]; {
			case list == nil || !isListOf(list.Type, typ.Equals) || v.GetAttr(plural).IsNull():
			case slices.Contains(madeUp, plural) && (isAsked || !invented):
				var column []cty.Value
				for _, item := range items {
					column = append(column, item.GetAttr(attribute))
				}
				v = withAttribute(v, plural, schema.Collect(list.Type, nil, column))
			case invented && len(items) > 0:
				column := v.GetAttr(plural).AsValueSlice()
				for i, value := range column {
					column[i] = withAttribute(items[min(i, len(items)-1)], attribute, value)
				}
				items = column
			}
		}
		v = withAttribute(v, name, schema.Collect(f.Type, nil, items))
	}
	return v
}

// planMirror gives an attribute that repeats an argument its value. If a stub may add to it, that waits for the apply.
func (c *call) planMirror(planned, prior cty.Value) cty.Value {
	to, from, found := c.mirror()
	if found {
		c.Notes.mayLack(c.origin(to))
	}
	if !found || !prior.IsNull() && planned.GetAttr(from).RawEquals(prior.GetAttr(from)) && !prior.GetAttr(to).IsNull() {
		return planned
	}
	if _, stubbed := c.stub.Values[to]; stubbed || c.stub.Func != nil {
		return withAttribute(planned, to, cty.UnknownVal(c.schema.Fields[to].Type))
	}
	return withAttribute(planned, to, planned.GetAttr(from))
}

// applyMirror returns what a stub supplies, with the argument that an attribute repeats laid over it.
func (c *call) applyMirror(planned, supplied cty.Value) cty.Value {
	if to, from, found := c.mirror(); found && !planned.GetAttr(to).IsKnown() {
		return overlay(supplied, cty.ObjectVal(map[string]cty.Value{to: planned.GetAttr(from)}))
	}
	return supplied
}

// mirror returns the attribute of the call's type that repeats an argument, if there is one.
func (c *call) mirror() (to, from string, found bool) {
	if pair := c.profile.Mirrors[c.typ.Name]; pair != nil {
		return pair[0], pair[1], c.schema.Fields[pair[0]] != nil && c.schema.Fields[pair[1]] != nil
	}
	return "", "", false
}

// overlay returns base with the values of top in it, at any depth of objects.
func overlay(base, top cty.Value) cty.Value {
	if base.IsNull() || top.IsNull() || !base.Type().IsObjectType() || !top.Type().IsObjectType() {
		return top
	}
	all := merged(base.AsValueMap())
	for name, part := range top.AsValueMap() {
		all[name] = overlay(orNull(all[name]), part)
	}
	return cty.ObjectVal(all)
}
