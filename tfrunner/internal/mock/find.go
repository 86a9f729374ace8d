package mock

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// A madeObject is one that the sandbox has made, and that a data source may find.
type madeObject struct {
	value  cty.Value
	where  string
	madeUp []string
	by     *Configuration // the connection that last saw it
}

// A query is what a data source asks for.
type query struct {
	arguments map[string]cty.Value // but for its filters, and those that select nothing
	filters   []filter
}

// A filter is a block such as AWS has: filter { name = "tag:Tier", values = ["web-*"] }.
type filter struct {
	attribute, key string // the key is for tags
	patterns       []string
}

func (c *call) query(config cty.Value) query {
	q := query{arguments: map[string]cty.Value{}}
	for name, f := range c.schema.Fields {
		switch v := config.GetAttr(name); {
		case schema.IsEmpty(v) || c.profile.unselective.MatchString(c.typ.Name+"."+name):
		case name == "filter" && f.Nested != nil && !f.Single() && f.Nested.Fields["name"] != nil && f.Nested.Fields["values"] != nil:
			for _, block := range v.Elements() {
				q.filters = append(q.filters, readFilter(block))
			}
		default:
			q.arguments[name] = v
		}
	}
	return q
}

func readFilter(block cty.Value) (f filter) {
	name := text(block.GetAttr("name"))
	f.attribute = strings.ReplaceAll(name, "-", "_")
	if key, isTag := strings.CutPrefix(name, "tag:"); isTag {
		f.attribute, f.key = "tags", key
	}
	for _, part := range cty.DeepValues(block.GetAttr("values")) {
		if text(part) != "" {
			f.patterns = append(f.patterns, text(part))
		}
	}
	return f
}

func (f filter) accepts(v cty.Value) bool {
	if f.key != "" && v.Type().IsMapType() && !v.IsNull() {
		v = v.AsValueMap()[f.key]
	}
	v, err := convert.Convert(orNull(v), cty.String)
	return err == nil && !v.IsNull() && slices.ContainsFunc(f.patterns, func(pattern string) bool {
		pattern = strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		return regexp.MustCompile("^" + pattern + "$").MatchString(text(v))
	})
}

func orNull(v cty.Value) cty.Value {
	if v.Type() == cty.NilType {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return v
}

// attributeFor returns the attribute of a type that a query means by a name: for aws_instance, "id" by "instance_id".
func attributeFor(typeName string, object cty.Type, name string) string {
	if i := strings.LastIndex(name, "_"); !object.HasAttribute(name) && i > 0 && strings.HasSuffix(typeName, "_"+name[:i]) {
		return name[i+1:]
	}
	return name
}

// matches reports whether an object is surely one that q asks for. An argument that it cannot compare rules the object out.
func (q query) matches(typeName string, object cty.Value) bool {
	attributes := object.AsValueMap()
	have := func(name string) cty.Value {
		if all := attributes[name+"_all"]; name == "tags" && !orNull(all).IsNull() { // with the provider's default tags
			return all
		}
		return orNull(attributes[attributeFor(typeName, object.Type(), name)])
	}
	for name, want := range q.arguments {
		if !covers(have(name), want) {
			return false
		}
	}
	return !slices.ContainsFunc(q.filters, func(f filter) bool { return !f.accepts(have(f.attribute)) })
}

// covers reports whether have holds all that is set in want.
func covers(have, want cty.Value) bool {
	switch {
	case schema.IsEmpty(want):
		return true
	case have.IsNull() || !want.CanIterateElements() || !have.CanIterateElements():
		return have.RawEquals(want)
	}
	parts, all := elementsOf(have), true
	for key, part := range elementsOf(want) {
		all = all && covers(orNull(parts[key]), part)
	}
	return all
}

// find returns the objects of a type, made by this sandbox, that a data source asks for.
func (c *call) find(typeName string, q query, config cty.Value) []madeObject {
	anywhere, asked := false, len(q.filters) > 0
	for name, v := range q.arguments {
		asked = asked || !slices.Contains(locations, name)
		anywhere = anywhere || slices.Contains([]string{"id", "arn", "self_link"}, name) && madeup.Identifies(text(v))
	}
	if !asked || c.typ.Kind != DataSource {
		return nil
	}
	where := c.where(config)
	found := slices.DeleteFunc(c.Notes.madeOf(c.Address+" "+typeName), func(o madeObject) bool {
		return o.where != where && !anywhere || !q.matches(typeName, o.value)
	})
	// Test files that run at once may each have an object of one name.
	if own := slices.DeleteFunc(slices.Clone(found), func(o madeObject) bool { return o.by != c.config }); len(own) > 0 && typeName == c.typ.Name {
		return own
	}
	return found
}

// readBack gives the unknown attributes of a data source the values of the sandbox's own object, if it asks for that.
// It returns the paths of those that were made up.
func (c *call) readBack(v cty.Value, q query, config cty.Value, supplied cty.Value) (_ cty.Value, madeUp []string) {
	found := c.find(c.typ.Name, q, config)
	var many []madeObject // for a type such as aws_subnets
	if singular, plural := strings.CutSuffix(c.typ.Name, "s"); plural {
		many = c.find(singular, q, config)
	}
	return c.schema.Build(func(name string, f *schema.Field) cty.Value {
		value := v.GetAttr(name)
		if value.IsKnown() && !isUnset(f, value) || supplied.Type().HasAttribute(name) {
			return value
		}
		if list, ok := listOf(many, name, f.Type); ok {
			madeUp = append(madeUp, name) // the cloud may have more
			return list
		}
		if len(found) == 0 || !found[0].value.Type().HasAttribute(name) {
			return value
		}
		own := found[0].value.GetAttr(name)
		if slices.ContainsFunc(found, func(o madeObject) bool { return !o.value.GetAttr(name).RawEquals(own) }) {
			return value
		}
		for _, o := range found {
			madeUp = append(madeUp, slices.DeleteFunc(slices.Clone(o.madeUp), func(path string) bool { return attributeOf(path) != name })...)
		}
		if own.IsNull() { // the API may have a default
			madeUp = append(madeUp, name)
		}
		return project(own, f.Type)
	}), madeUp
}

// listOf returns an attribute such as "ids", from each object's "id".
func listOf(objects []madeObject, name string, typ cty.Type) (_ cty.Value, ok bool) {
	singular, plural := strings.CutSuffix(name, "s")
	if len(objects) == 0 || !plural || !isListOf(typ, cty.Type.IsPrimitiveType) || !objects[0].value.Type().HasAttribute(singular) {
		return cty.NilVal, false
	}
	var elements []cty.Value
	for _, o := range objects {
		elements = append(elements, project(o.value.GetAttr(singular), typ.ElementType()))
	}
	return schema.Collect(typ, nil, elements), true
}

func isListOf(typ cty.Type, is func(element cty.Type) bool) bool {
	return (typ.IsListType() || typ.IsSetType()) && is(typ.ElementType())
}

// project returns v as another type has it. A null becomes empty, as a read gives it, and what v lacks is unknown.
func project(v cty.Value, typ cty.Type) cty.Value {
	var keys []string
	var elements []cty.Value
	switch {
	case v.IsNull() && typ.IsPrimitiveType():
		return map[cty.Type]cty.Value{cty.String: cty.StringVal(""), cty.Bool: cty.False, cty.Number: cty.Zero}[typ]
	case typ.IsObjectType() && v.Type().IsObjectType() && !v.IsNull():
		for name, part := range typ.AttributeTypes() {
			element := cty.UnknownVal(part)
			if v.Type().HasAttribute(name) {
				element = project(v.GetAttr(name), part)
			}
			keys, elements = append(keys, name), append(elements, element)
		}
	case typ.IsCollectionType() && v.Type().IsCollectionType() && typ.IsMapType() == v.Type().IsMapType():
		schema.MapElements(v, func(key string, element cty.Value) cty.Value {
			keys, elements = append(keys, key), append(elements, project(element, typ.ElementType()))
			return element
		})
	default:
		if converted, err := convert.Convert(v, typ); err == nil {
			return converted
		}
		return cty.UnknownVal(typ)
	}
	return schema.Collect(typ, keys, elements)
}

// keep lets data sources find the object of a call.
func (c *call) keep(v cty.Value, m memo) {
	if v.IsNull() || m.Imported {
		return
	}
	n, key := c.Notes, c.Address+" "+c.typ.Name
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.made[key] == nil {
		n.made[key] = map[string]madeObject{}
	}
	n.made[key][string(m.Seed)] = madeObject{v, c.where(v), slices.Concat(m.MadeUp, m.Defaults), c.config}
}

// madeOf returns the objects of one provider's type, in an order that is the same in every run.
func (n *Notes) madeOf(key string) (objects []madeObject) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, seed := range slices.Sorted(maps.Keys(n.made[key])) {
		objects = append(objects, n.made[key][seed])
	}
	return objects
}

// Destroyed tells the notes that no object is left, since a teardown need not ask the mocks to delete theirs.
func (n *Notes) Destroyed() {
	n.mu.Lock()
	defer n.mu.Unlock()
	clear(n.made)
}
