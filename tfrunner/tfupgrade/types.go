package tfupgrade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// lostAttributes returns the paths of the attributes that one type has, and the object at the same place in another lacks.
func lostAttributes(was, is cty.Type, path string) (lost []string) {
	switch {
	case was.IsCollectionType() && is.IsCollectionType():
		return lostAttributes(was.ElementType(), is.ElementType(), path+"[*]")
	case was.IsObjectType() && is.IsObjectType():
		for _, name := range sortedKeys(was.AttributeTypes()) {
			if is.HasAttribute(name) {
				lost = append(lost, lostAttributes(was.AttributeType(name), is.AttributeType(name), path+"."+name)...)
			} else {
				lost = append(lost, strings.TrimPrefix(path+"."+name, "."))
			}
		}
	}
	return lost
}

// onlyGains reports whether a variable's type is as it was, but for new optional attributes.
func onlyGains(was, is *source.Variable) bool {
	var gains func(a, b cty.Type, x, y *typeexpr.Defaults) bool
	gains = func(a, b cty.Type, x, y *typeexpr.Defaults) bool {
		x, y = cmp.Or(x, &typeexpr.Defaults{}), cmp.Or(y, &typeexpr.Defaults{})
		switch {
		case a.IsCollectionType() && b.IsCollectionType():
			return shape(a) == shape(b) && gains(a.ElementType(), b.ElementType(), x.Children[""], y.Children[""])
		case !a.IsObjectType() || !b.IsObjectType():
			return a.Equals(b)
		}
		return !slices.ContainsFunc(sortedKeys(a.AttributeTypes()), func(name string) bool {
			return !b.HasAttribute(name) || !forecast.Same(x.DefaultValues[name], y.DefaultValues[name]) ||
				!gains(a.AttributeType(name), b.AttributeType(name), x.Children[name], y.Children[name])
		})
	}
	return gains(was.Type, is.Type, was.Optionals, is.Optionals)
}

// shape names a type by what a caller can do with it.
func shape(t cty.Type) string {
	switch {
	case t.IsListType(), t.IsTupleType():
		return "list"
	case t.IsMapType(), t.IsObjectType():
		return "map"
	case t.IsSetType():
		return "set"
	}
	return t.FriendlyName()
}

// retyped returns where and how a value of one type cannot be used as one of another was, or "".
func retyped(was, is cty.Type, path string) string {
	switch {
	case was == cty.NilType || is == cty.NilType || was == cty.DynamicPseudoType || is == cty.DynamicPseudoType:
		return ""
	case shape(was) != shape(is):
		return fmt.Sprintf("%s: %s -> %s", path, shape(was), shape(is))
	case !was.IsObjectType() || !is.IsObjectType():
		return retyped(element(was), element(is), path+"[*]")
	}
	for _, name := range sortedKeys(was.AttributeTypes()) {
		if !is.HasAttribute(name) {
			return path + "." + name + " is gone"
		} else if how := retyped(was.AttributeType(name), is.AttributeType(name), path+"."+name); how != "" {
			return how
		}
	}
	return ""
}

// element returns the type of a collection's or a tuple's first element, if it has one.
func element(t cty.Type) cty.Type {
	if t.IsCollectionType() {
		return t.ElementType()
	} else if t.IsTupleType() && t.Length() > 0 {
		return t.TupleElementType(0)
	}
	return cty.NilType
}
