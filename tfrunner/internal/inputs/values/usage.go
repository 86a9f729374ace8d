// Package values proposes values for a module's variables, from their types and from how the module uses them.
package values

import (
	"slices"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
)

// A usage is what is known of a root variable, or of one part of it.
type usage struct {
	name     string   // of the variable or attribute
	typ      cty.Type // as declared, or else as in the base input; dynamic if neither tells
	loose    bool     // the declared type is any
	optional bool     // an attribute that its type lets the caller leave out

	examples []cty.Value // in the base input and the defaults
	named    []cty.Value // those that the module compares it with, or looks up
	edges    []cty.Value // numbers just past a limit
	guesses  []string    // strings that fit a pattern which the module tests for
	sizes    []int       // lengths that the module tests for

	members      map[string]*usage // by attribute name or constant key
	element, key *usage

	arguments []string // the names of the resource arguments that it becomes
	form      string   // a name that tells how a function parses it, such as "cidr"
	null      bool     // the module compares it with null
	needed    bool     // a member that the module reads with no fallback
	parsed    bool     // the module takes it apart or looks it up, so not just any string will do
	table     bool     // a map in which other inputs are looked up
	tested    bool     // it is a condition
}

func newUsage(name string, typ cty.Type) *usage {
	return &usage{name: name, typ: typ, loose: typ == cty.DynamicPseudoType, members: map[string]*usage{}}
}

func (u *usage) child(name string, typ cty.Type) *usage {
	c := newUsage(name, typ)
	c.loose = c.loose || u.loose
	return c
}

// member returns the usage of an attribute, or of a map's element at a constant key.
func (u *usage) member(name string) *usage {
	if u.members[name] == nil {
		typ := u.elementType()
		if u.typ.IsObjectType() && u.typ.HasAttribute(name) {
			typ = u.typ.AttributeType(name)
		}
		u.members[name] = u.child(name, typ)
		u.members[name].optional = u.typ.IsObjectType() && u.typ.HasAttribute(name) && u.typ.AttributeOptional(name)
	}
	return u.members[name]
}

func (u *usage) elementType() cty.Type {
	if u.typ.IsCollectionType() {
		return u.typ.ElementType()
	}
	return cty.DynamicPseudoType
}

func (u *usage) anyElement() *usage {
	if u.element == nil {
		u.element = u.child(u.name, u.elementType())
	}
	return u.element
}

func (u *usage) anyKey() *usage {
	if u.key == nil {
		u.key = u.child("key", cty.String)
	}
	return u.key
}

// at returns the usage of a part of u, which may be nil. It is nil if the type has no such part.
func (u *usage) at(part flow.Part) *usage {
	if u == nil || len(part) == 0 || part[0] == flow.Size {
		return u
	}
	switch isList := u.typ.IsListType() || u.typ.IsSetType(); {
	case part[0] == flow.AnyIndex && !isList:
		return u.at(part[1:])
	case u.typ.IsPrimitiveType(), isList && part.Name() != "":
		return nil
	case part.Name() != "":
		return u.member(part[0]).at(part[1:])
	case part[0] == flow.Keys && !isList:
		return u.anyKey()
	}
	return u.anyElement().at(part[1:])
}

func (u *usage) needs(key string) bool {
	if u == nil {
		return false
	}
	for name, member := range u.members {
		if name == key && member.needed && !member.optional || member.needs(key) {
			return true
		}
	}
	return u.element.needs(key)
}

// learn notes a value that is known to be good, and its parts.
func (u *usage) learn(value cty.Value) {
	if !value.IsWhollyKnown() || value.IsNull() {
		return
	}
	typ := value.Type()
	if u.typ == cty.DynamicPseudoType && (typ.IsPrimitiveType() || typ.IsObjectType() && value.LengthInt() > 0) {
		u.typ = typ
	} else if u.typ == cty.DynamicPseudoType && (typ.IsTupleType() || typ.IsListType()) {
		u.typ = cty.List(cty.DynamicPseudoType)
	}
	u.examples = add(u.examples, value)
	if !value.CanIterateElements() || value.LengthInt() > maxSize {
		return
	}
	for key, element := range value.Elements() {
		switch {
		case u.typ.IsObjectType() && key.Type() == cty.String:
			u.member(key.AsString()).learn(element)
		case u.typ.IsMapType():
			u.anyKey().learn(key)
			fallthrough
		default:
			u.anyElement().learn(element)
		}
	}
}

// learnDefaults notes the defaults of optional attributes.
func (u *usage) learnDefaults(defaults *typeexpr.Defaults) {
	if defaults == nil || u.typ.IsTupleType() {
		return
	}
	for name, value := range defaults.DefaultValues {
		u.member(name).learn(value)
	}
	for name, inner := range defaults.Children {
		if name == "" {
			u.anyElement().learnDefaults(inner)
		} else {
			u.member(name).learnDefaults(inner)
		}
	}
}

// compare notes a constant that the module compares the value with.
func (u *usage) compare(constant cty.Value) {
	if constant.IsNull() {
		u.null = true
	} else if value, err := convert.Convert(constant, u.typ); err == nil && value.Type().IsPrimitiveType() {
		u.named = add(u.named, value)
	}
}

// Limits on what is noted: the values of one kind, and the length of a collection or a string.
const (
	maxNoted = 64
	maxSize  = 256
)

func add(list []cty.Value, values ...cty.Value) []cty.Value {
	for _, value := range values {
		if len(list) < maxNoted && !slices.ContainsFunc(list, value.RawEquals) {
			list = append(list, value)
		}
	}
	return list
}
