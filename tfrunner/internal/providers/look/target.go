// Package look asks a provider whether an object exists, knowing only the arguments with which it is to be created.
//
// Many creates succeed on an object that is there already, so a create alone does not show whose the object is.
// A look is a read of the planned object, under the id that a profile, the type's resource identity or its name gives.
package look

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/tffunc"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// A Target is an object to look for.
type Target struct {
	Type    string
	schema  *schema.Object
	planned cty.Value // with null for what is unknown
	profile *profile

	// At most one of profile.ID, identity and guess gives the id.
	identity *schema.Object
	guess    string            // the argument that may be the id
	names    map[string]string // the arguments that choose the object, by path
}

var (
	// word matches what may be a name, unlike a document or a sentence.
	word = regexp.MustCompile(`^[^\s{}"]+$`)
	// scope matches the arguments that tell namesakes apart.
	scope = regexp.MustCompile(`^(region|project|zone|location|namespace|database|schema)$|_(id|name|arn)$`)
	// overwrites lists the arguments with which a create of any provider replaces what is there.
	overwrites = []string{"force", "overwrite", "allow_overwrite", "overwrite_on_create", "adopt_existing", "create_ignore_already_exists"}
)

// Target returns the target for a planned object, or for the state of one.
func (p Provider) Target(typeName string, state []byte) (*Target, error) {
	o, err := p.Types.Resources.Get(typeName)
	if err != nil {
		return nil, err
	}
	t := &Target{Type: typeName, schema: o, profile: profileFor(typeName), names: map[string]string{}}
	if t.planned, err = o.Salvage(state); err != nil {
		return nil, err
	}
	if t.profile.ID != nil {
		t.addNamesIn(t.profile.ID.Expr)
	} else if t.identity, _ = p.Types.Identities.Get(typeName); t.identity != nil { // most types have none
		t.addNames(slices.Collect(maps.Keys(t.identity.Fields))...)
	} else if t.guess = t.guessID(); t.guess != "" {
		t.addNames(t.guess)
		t.addNames(t.fields(func(name string, f *schema.Field) bool { return isArgument(f) && scope.MatchString(name) })...)
	}
	if t.addNames(t.profile.Names...); slices.Contains(t.profile.Names, "*") {
		t.addNames(t.requiredWords()...)
	}
	t.addNames("region")
	return t, nil
}

func isArgument(f *schema.Field) bool { return f.Required || f.Optional || f.IsBlock }

// fields returns the sorted names of those that pass the test.
func (t *Target) fields(test func(name string, f *schema.Field) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.schema.Fields)), func(name string) bool { return !test(name, t.schema.Fields[name]) })
}

// word returns an attribute if it is a string that may be a name, and else "".
func (t *Target) word(name string) string {
	if f := t.schema.Fields[name]; f != nil && !f.Sensitive {
		return wordIn(t.planned.GetAttr(name))
	}
	return ""
}

func wordIn(v cty.Value) string {
	if v.Type() == cty.String && v.IsKnown() && !v.IsNull() && word.MatchString(v.AsString()) {
		return v.AsString()
	}
	return ""
}

func (t *Target) requiredWords() []string {
	return t.fields(func(name string, f *schema.Field) bool { return f.Required && t.word(name) != "" })
}

func (t *Target) addNames(arguments ...string) {
	for _, name := range arguments {
		if t.schema.Fields[name] != nil {
			t.addName(name, t.planned.GetAttr(name))
		}
	}
}

// addName takes any string, since a name may hold spaces, as an object's key does.
func (t *Target) addName(path string, v cty.Value) {
	if v.Type() == cty.String && !schema.IsEmpty(v) && v.AsString() != "" {
		t.names[path] = v.AsString()
	}
}

func (t *Target) addNamesIn(expr hcl.Expression) {
	for _, traversal := range expr.Variables() {
		if last, ok := traversal[len(traversal)-1].(hcl.TraverseAttr); ok {
			v, _ := traversal.TraverseAbs(t.scope()) // this type may lack it
			t.addName(last.Name, v)
		}
	}
}

// plannedIdentity returns the object's identity, and whether its arguments give all that is required.
func (t *Target) plannedIdentity() (_ cty.Value, whole bool) {
	whole = true
	return t.identity.Build(func(name string, f *schema.Field) cty.Value {
		if own := t.schema.Fields[name]; own != nil && own.Type.Equals(f.Type) && !t.planned.GetAttr(name).IsNull() {
			return t.planned.GetAttr(name)
		}
		whole = whole && !f.Required
		return cty.NullVal(f.Type)
	}), whole
}

// guessID returns the argument that is most likely the id: the object's name, or else its only required word.
func (t *Target) guessID() string {
	kind := t.Type[strings.LastIndex(t.Type, "_")+1:]
	for _, name := range []string{"name", kind + "_name", "identifier", kind + "_identifier", kind} {
		f := t.schema.Fields[name]
		if f == nil || f.Type != cty.String || !isArgument(f) || name == kind && t.word(name) == "" { // as the document of a policy is no name
			continue
		}
		if v := t.planned.GetAttr(name); v.IsNull() || v.AsString() == "" { // the provider will make one up
			return ""
		}
		return name
	}
	if required := t.requiredWords(); len(required) == 1 {
		return required[0]
	}
	return ""
}

func (t *Target) scope() *hcl.EvalContext {
	return &hcl.EvalContext{Variables: map[string]cty.Value{"self": t.planned, "type": cty.StringVal(t.Type)}, Functions: tffunc.Pure()}
}

// evaluate returns a setting of the profile, which is null if it is not set or does not apply to the object.
func evaluate(setting *hcl.Attribute, scope *hcl.EvalContext) cty.Value {
	if setting != nil {
		if v, diags := setting.Expr.Value(scope); !diags.HasErrors() && v.IsWhollyKnown() {
			return v
		}
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// TakesOver reports whether the create is meant to replace an object that is there.
func (t *Target) TakesOver() bool {
	return evaluate(t.profile.TakesOver, t.scope()).RawEquals(cty.True) || slices.ContainsFunc(overwrites, func(name string) bool {
		return t.schema.Fields[name] != nil && t.planned.GetAttr(name).RawEquals(cty.True)
	})
}

// IsUpsert reports whether the create is known to succeed on an object that is there.
func (t *Target) IsUpsert() bool { return t.profile.Upsert }

// Guess returns the id that a look tries for want of a better one, or "".
func (t *Target) Guess() string { return t.names[t.guess] }

// Names returns the values of the arguments that choose the object, but for its region.
func (t *Target) Names() (names []string) {
	for _, path := range slices.Sorted(maps.Keys(t.names)) {
		if path != "region" {
			names = append(names, t.names[path])
		}
	}
	return names
}

// String returns the type with the arguments that choose the object.
func (t *Target) String() string {
	var pairs []string
	for _, path := range slices.Sorted(maps.Keys(t.names)) {
		pairs = append(pairs, fmt.Sprintf("%s = %q", path, t.names[path]))
	}
	if pairs == nil {
		return t.Type
	}
	return t.Type + " with " + strings.Join(pairs, ", ")
}

// Is reports whether two targets under one provider configuration are the same object.
// An argument that only one has is one that the provider has filled in. Where the id is a guess, any required word may tell them apart.
func (t *Target) Is(other *Target) bool {
	for path, name := range t.names {
		if other.names[path] != "" && other.names[path] != name {
			return false
		}
	}
	if t.guess != "" && slices.ContainsFunc(t.requiredWords(), func(name string) bool { return t.word(name) != other.word(name) }) {
		return false
	}
	return t.Type == other.Type && len(other.Names()) > 0 && !slices.ContainsFunc(t.parts(), func(name string) bool {
		return !covers(other.planned.GetAttr(name), t.planned.GetAttr(name))
	})
}

// covers reports whether one part of an object has all the keys or elements of another.
func covers(whole, part cty.Value) bool {
	if schema.IsEmpty(part) {
		return true
	}
	for key, element := range part.Elements() {
		if schema.IsEmpty(whole) || part.Type().IsMapType() && whole.HasIndex(key).False() ||
			!part.Type().IsMapType() && !slices.ContainsFunc(whole.AsValueSlice(), element.RawEquals) {
			return false
		}
	}
	return true
}

// parts returns the profile's that this type has.
func (t *Target) parts() []string {
	return slices.DeleteFunc(slices.Clone(t.profile.Parts), func(name string) bool { return t.schema.Fields[name] == nil })
}
