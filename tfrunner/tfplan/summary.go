package tfplan

import (
	"fmt"
	"strings"
)

// Summary counts what a plan does, as the last line of `terraform plan` does:
// a replacement is one to add and one to destroy.
type Summary struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Replace int `json:"replace"` // counted in Add and Destroy too
	Import  int `json:"import"`  // whatever else happens to the object
	Move    int `json:"move"`    // likewise
	Forget  int `json:"forget"`
	Read    int `json:"read"`
	Invoke  int `json:"invoke"` // provider actions
	Outputs int `json:"outputs"`
}

// Summary counts the plan's changes.
func (p *Plan) Summary() Summary {
	s := Summary{Invoke: len(p.parsed().invocations), Outputs: len(p.OutputChanges())}
	count := func(n *int, when bool) {
		if when {
			*n++
		}
	}
	for _, c := range p.parsed().resources {
		count(&s.Add, c.Action == Create || c.Action == Replace || c.Action == ForgetAndCreate)
		count(&s.Change, c.Action == Update)
		count(&s.Destroy, c.Destroys())
		count(&s.Replace, c.Action == Replace)
		count(&s.Import, c.Importing)
		count(&s.Move, !c.PreviousAddress.IsZero())
		count(&s.Forget, c.Action == Forget || c.Action == ForgetAndCreate)
		count(&s.Read, c.Action == Read)
	}
	return s
}

// String returns "no changes", or a line such as "2 to add, 0 to change,
// 1 to destroy, 1 to move".
func (s Summary) String() string {
	if s == (Summary{}) {
		return "no changes"
	}
	parts := []string{fmt.Sprintf("%d to add, %d to change, %d to destroy", s.Add, s.Change, s.Destroy)}
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	add(s.Import, "to import")
	add(s.Move, "to move")
	add(s.Forget, "to forget")
	add(s.Read, "to read")
	add(s.Invoke, "to invoke")
	if s.Outputs == 1 {
		add(s.Outputs, "output to change")
	} else {
		add(s.Outputs, "outputs to change")
	}
	return strings.Join(parts, ", ")
}
