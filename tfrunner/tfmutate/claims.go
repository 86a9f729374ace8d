package tfmutate

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A claim is a way in which a run's plan differs from that of a mutant.
type claim struct {
	subject   string // the expression that differs
	condition string // true of the module and false of the mutant; "" if an assert cannot say it
}

// claimsOf returns the differences between two plans of one run. Those of the named block come first.
func claimsOf(plan, other *tfplan.Plan, block string) []claim {
	ours, theirs := instancesOf(plan), instancesOf(other)
	var first, rest claims
	names := slices.Sorted(maps.Keys(ours))
	for name := range theirs {
		if ours[name] == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		list := &rest
		if name == block {
			list = &first
		}
		list.block(name, ours[name], theirs[name])
	}
	outputs, otherOutputs := plan.Outputs(), other.Outputs()
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		list := &rest
		if "output."+name == block {
			list = &first
		}
		if outputs[name].Kind() == tfplan.Null && otherOutputs[name].Kind() == tfplan.Absent { // the assert then fails to find it
			*list = append(*list, claim{"output." + name, "output." + name + " == null"})
		}
		list.value("output."+name, outputs[name], otherOutputs[name])
	}
	return append(first, rest...)
}

type instances map[tfaddr.Address]tfplan.Value

// instancesOf returns what a plan leaves, by block.
func instancesOf(plan *tfplan.Plan) map[string]instances {
	all := map[string]instances{}
	for _, c := range plan.Resources() {
		if block := c.Address.Block().String(); c.Remains() {
			if all[block] == nil {
				all[block] = instances{}
			}
			all[block][c.Address] = c.After
			if c.Name() != c.Address.String() { // its key is a secret
				all[block] = instances{{Module: "hidden"}: c.After}
			}
		}
	}
	return all
}

type claims []claim

func (c *claims) block(name string, ours, theirs instances) {
	var found claims
	reachable, keyed := true, false // an assert cannot look into a child module
	for _, group := range []instances{ours, theirs} {
		for address := range group {
			reachable, keyed = reachable && address.Module == "", keyed || address != address.Block()
		}
	}
	if len(ours) != len(theirs) && keyed {
		found = claims{{name, fmt.Sprintf("length(%s) == %d", name, len(ours))}}
	}
	byName := func(a, b tfaddr.Address) int { return slices.Compare([]byte(a.String()), []byte(b.String())) }
	for _, address := range slices.SortedFunc(maps.Keys(ours), byName) {
		found.value(address.String(), ours[address], theirs[address])
	}
	for _, one := range found {
		if !reachable {
			one.condition = ""
		}
		*c = append(*c, one)
	}
}

// value adds the differences between ours, which the expression subject gives, and theirs.
func (c *claims) value(subject string, ours, theirs tfplan.Value) {
	gone := theirs.Kind() == tfplan.Null || theirs.Kind() == tfplan.Absent
	add := func(condition string) { *c = append(*c, claim{subject, condition}) }
	switch kind := ours.Kind(); {
	case ours.AllowMadeUp().Equal(theirs.AllowMadeUp()), kind == tfplan.Unknown && theirs.Kind() == kind:
	case kind == tfplan.Unknown, kind == tfplan.Absent, ours.IsMadeUp():
		add("")
	case kind == tfplan.Null && gone:
		add("")
	case kind == tfplan.Null:
		add(subject + " == null")
	case ours.IsSensitive() || ours.IsMasked() && kind != tfplan.Object && kind != tfplan.List:
		if gone {
			add(subject + " != null")
		} else {
			add("")
		}
	case kind == tfplan.Object:
		c.object(subject, ours, theirs)
	case kind == tfplan.List:
		c.list(subject, ours, theirs)
	case ours.JSON().Kind() == tfplan.Object && theirs.JSON().Kind() == tfplan.Object && !ours.JSON().Equal(theirs.JSON()):
		c.object("jsondecode("+subject+")", ours.JSON(), theirs.JSON())
	default:
		add(equals(subject, ours))
	}
}

func (c *claims) object(subject string, ours, theirs tfplan.Value) {
	members, others, before := ours.Members(), theirs.Members(), len(*c)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		step := "." + name
		if !hclsyntax.ValidIdentifier(name) {
			step = "[" + written(cty.StringVal(name)) + "]"
		}
		c.value(subject+step, members[name], others[name])
	}
	if theirs.Kind() != tfplan.Object {
		*c = append(*c, claim{subject, subject + " != null"})
	} else if len(*c) == before && len(members) != len(others) {
		*c = append(*c, claim{subject, fmt.Sprintf("length(%s) == %d", subject, len(members))})
	}
}

// list compares what may as well be a set, which has no index, and no length until all of it is known.
func (c *claims) list(subject string, ours, theirs tfplan.Value) {
	elements, others := ours.Elements(), theirs.Elements()
	switch sameLength := theirs.Kind() == tfplan.List && len(elements) == len(others); {
	case len(elements) == 1 && sameLength:
		c.value("one("+subject+")", elements[0], others[0])
	case !sameLength && (len(elements) < 2 || ours.IsKnown()):
		*c = append(*c, claim{subject, fmt.Sprintf("length(%s) == %d", subject, len(elements))})
	case !sameLength:
		*c = append(*c, claim{subject, ""})
	default:
		before := len(*c)
		for i := range elements {
			c.value(fmt.Sprintf("[for e in %s : e][%d]", subject, i), elements[i], others[i])
		}
		for i := before; i < len(*c) && !ours.IsKnown(); i++ {
			(*c)[i].condition = ""
		}
	}
}

// equals returns the condition that subject is a string, number or bool, or "" if that is too long to write out.
func equals(subject string, value tfplan.Value) string {
	const longest = 120
	literal, err := tfplan.As[json.RawMessage](value)
	if err != nil || len(literal) > longest {
		return ""
	}
	if text, err := tfplan.As[string](value); err == nil {
		return subject + " == " + written(cty.StringVal(text))
	}
	return subject + " == " + string(literal)
}

func written(value cty.Value) string { return string(hclwrite.TokensForValue(value).Bytes()) }
