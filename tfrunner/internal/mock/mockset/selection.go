package mockset

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// A selection leads to a part of a value. Each step is a name, or one of the constants below.
type selection []string

const (
	anyKey   = "\x00key"   // any element or member
	anyIndex = "\x00index" // any element of a list; any other value is its own element, as in a splat
	itsKeys  = "\x00keys"  // only the keys; this comes last
	itsSize  = "\x00size"  // only how many elements there are, or whether it is null; this comes last

	maxSteps = 8 // so that a cycle ends
)

func (s selection) startsWith(steps ...string) bool {
	return len(s) > 0 && slices.Contains(steps, s[0])
}

func (s selection) rest() selection { return s[min(1, len(s)):] }

func (s selection) under(steps ...string) selection { return slices.Concat(steps, s) }

// withoutIndexes returns what s selects from a value that is no list.
func (s selection) withoutIndexes() selection {
	for s.startsWith(anyIndex) {
		s = s.rest()
	}
	return s
}

// leadsIntoList reports whether s selects anything of a list's elements. Those of a set are its keys too.
func (s selection) leadsIntoList() bool {
	return len(s) == 0 || s.startsWith(anyKey, anyIndex, itsKeys) || strings.Trim(s[0], "0123456789") == ""
}

func selectionOf(traversal hcl.Traversal) (s selection) {
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			s = append(s, step.Name)
		case hcl.TraverseAttr:
			s = append(s, step.Name)
		case hcl.TraverseIndex:
			s = append(s, stepFor(step.Key))
		}
	}
	return s
}

func stepFor(key cty.Value) string {
	if key.Type() == cty.String && key.IsKnown() && !key.IsNull() {
		return key.AsString()
	}
	return anyKey
}

// constant returns the value of an expression, which is unknown if that refers to anything.
func constant(expr hcl.Expression) cty.Value {
	if value, diags := expr.Value(nil); !diags.HasErrors() {
		return value
	}
	return cty.DynamicVal
}

// within returns what a selection from an object selects from the argument at a path, and whether it leads there.
func (s selection) within(path []string) (selection, bool) {
	for i, name := range path {
		if i > 0 && s.startsWith(anyKey, anyIndex) { // of the block
			s = s.rest()
		}
		if len(s) > 0 && !s.startsWith(name, anyKey) {
			return nil, false
		}
		s = s.rest()
	}
	return s, true
}
