package flow

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A Part leads to a part of a value, and is empty for the whole. Each step is a name, or one of the constants below.
type Part []string

// The steps that are no names.
const (
	AnyKey   = "\x00key"      // any element or member
	position = "\x00position" // as AnyKey, but it may be chosen by its place among the others
	AnyIndex = "\x00index"    // any element of a list; any other value is its own element, as in a splat
	Keys     = "\x00keys"     // only the keys; this comes last
	Size     = "\x00size"     // only how many elements there are, or whether it is null; this comes last
)

// MaxSteps is the length beyond which a part stands for all within it, so that a cycle ends.
const MaxSteps = 24

// Name returns the first step if it is a name, or else "".
func (p Part) Name() string {
	if len(p) == 0 || strings.HasPrefix(p[0], "\x00") {
		return ""
	}
	return p[0]
}

// Meets reports whether the part is at a path, around it or within it.
func (p Part) Meets(path tfaddr.Path) bool {
	for i, step := range path[:min(len(path), len(p))] {
		name, named := step.Name()
		if p[i] == Size || p[i] == Keys && !step.IsSplat() || named && !p[i:].startsWith(name, AnyKey, AnyIndex) {
			return false
		}
	}
	return true
}

func (p Part) startsWith(steps ...string) bool {
	return len(p) > 0 && (slices.Contains(steps, p[0]) || p[0] == position && slices.Contains(steps, AnyKey))
}

func (p Part) rest() Part { return p[min(1, len(p)):] }

func (p Part) under(steps ...string) Part { return slices.Concat(steps, p) }

// withoutIndexes returns what p selects from a value that is no list.
func (p Part) withoutIndexes() Part {
	for p.startsWith(AnyIndex) {
		p = p.rest()
	}
	return p
}

// ofElement returns what p selects from each element of a list. The elements of a set are its
// keys too, and a list of blocks that is asked for a name is a single block.
func (p Part) ofElement() Part {
	if strings.Trim(p.Name(), "0123456789") != "" {
		return p
	}
	return p.rest()
}

func partOf(traversal hcl.Traversal) (p Part) {
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			p = append(p, step.Name)
		case hcl.TraverseIndex:
			p = append(p, stepFor(step.Key))
		}
	}
	return p
}

func stepFor(key cty.Value) string {
	if key.Type() == cty.String && key.IsKnown() && !key.IsNull() {
		return key.AsString()
	}
	return position
}
