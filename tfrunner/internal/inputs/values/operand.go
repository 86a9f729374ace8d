package values

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
)

// An operand is all that an expression may be, as far as can be told.
type operand struct {
	constants []cty.Value
	inputs    []*usage // the parts of root variables that it may be
	measured  []*usage // those whose length it may be
	derived   []*usage // those that may have gone into it, through a template or a function
}

// value returns what expr may be. Asking for its size leaves out what a list or an object only holds. The expression may be nil.
func (r reader) value(expr hclsyntax.Expression) operand {
	if expr == nil {
		return operand{}
	} else if constant, diags := expr.Value(nil); !diags.HasErrors() && constant.IsKnown() && !constant.CanIterateElements() {
		return operand{constants: []cty.Value{constant}}
	}
	return r.trace(expr, flow.Part{flow.Size})
}

// elements returns what the elements of expr may be. An input of no declared type is then known to have some.
func (r reader) elements(expr hclsyntax.Expression) operand {
	return r.trace(expr, flow.Part{flow.AnyKey, flow.Size})
}

func (r reader) trace(expr hclsyntax.Expression, part flow.Part) (o operand) {
	if expr == nil {
		return o
	}
	reads, _ := flow.Origins(r.at, expr, part) // a proposal need not be complete
	for _, read := range reads {
		switch u := r.variables[read.Variable].at(read.Part); {
		case read.Relayed: // what is asked of an object's attribute says little of its argument
		case read.Block == nil && read.Variable == "" && read.Constant.IsKnown() && read.Text == flow.Whole:
			o.constants = add(o.constants, read.Constant)
		case u == nil || read.Text == flow.Whole && slices.Contains(o.inputs, u):
		case read.Text == flow.Whole:
			o.inputs = append(o.inputs, u)
		case slices.Contains(read.Part, flow.Size):
			o.measured = append(o.measured, u)
		default:
			o.derived = append(o.derived, u)
		}
	}
	return o
}

func (o operand) texts() (all []string) {
	for _, value := range o.constants {
		if !value.IsNull() && value.Type() == cty.String {
			all = append(all, value.AsString())
		}
	}
	return all
}

// parse notes that the module takes the values apart. Form says as what, if that is known.
func (o operand) parse(form string) {
	for _, u := range slices.Concat(o.inputs, o.derived) {
		if u.parsed = true; form != "" && slices.Contains(o.inputs, u) {
			u.form = form
		}
	}
}

// equate notes that the module compares a with b.
func equate(a, b operand) {
	for _, sides := range [][2]operand{{a, b}, {b, a}} {
		for _, value := range sides[1].constants {
			for _, u := range sides[0].inputs {
				u.compare(value)
			}
			sides[0].measure(value)
		}
	}
}

// measure notes that the module compares lengths with limit.
func (o operand) measure(limit cty.Value) {
	if limit.IsNull() || limit.Type() != cty.Number {
		return
	}
	if n, _ := limit.AsBigFloat().Int64(); n > 0 && n < maxSize {
		for _, u := range o.measured {
			u.sizes = append(u.sizes, int(n), int(n)+1)
		}
	}
}

// bound notes that the module asks whether o lies beyond limits: above them if step is 1, and below if it is -1.
func (o operand) bound(limits operand, step int64, inclusive bool) {
	for _, limit := range limits.constants {
		if limit.IsNull() || limit.Type() != cty.Number {
			continue
		}
		o.measure(limit)
		inside, outside := limit.Add(cty.NumberIntVal(step)), limit
		if inclusive {
			inside, outside = limit, limit.Subtract(cty.NumberIntVal(step))
		}
		for _, u := range o.inputs {
			u.compare(inside)
			u.edges = add(u.edges, outside)
		}
	}
}
