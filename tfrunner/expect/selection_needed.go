package expect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// NeededBy checks that, for every selected instance, an instance that matches pattern depends on
// it: that each bucket has its versioning. Both must remain after apply. The dependency may pass
// through locals, variables and outputs, but not through another resource.
//
// [tfplan.Plan.UsedBy] works out which instances are used. Where it cannot, the check fails and says that it cannot tell.
func (s Selection) NeededBy(pattern string) tfplan.Check {
	users := Resources(pattern).Optional()
	if users.err != nil {
		return failing(users.err)
	}
	return guarded(func(p *tfplan.Plan) error {
		instances, err := s.remaining(p)
		if err != nil || len(instances) == 0 {
			return err
		}
		g, err := p.Graph()
		if err != nil {
			return err
		}
		selected := map[tfaddr.Address]bool{}
		for _, c := range instances {
			selected[blockOf(c)] = true
		}
		candidates, _ := users.remaining(p) // optional and well formed
		needed, doubts := map[*tfplan.Change]bool{}, map[tfaddr.Address]error{}
		var gap error
		for _, user := range byBlock(candidates) {
			dependencies, err := g.Dependencies(blockOf(user[0]).String())
			gap = cmp.Or(gap, err)
			for _, block := range slices.DeleteFunc(dependencies, func(block tfaddr.Address) bool { return !selected[block] }) {
				used, err := p.UsedBy(block, user)
				doubts[block] = cmp.Or(doubts[block], err)
				for _, c := range used {
					needed[c] = true
				}
			}
		}
		return listOffenders(instances, func(c *tfplan.Change) error {
			switch doubt := cmp.Or(doubts[blockOf(c)], gap); {
			case needed[c]:
				return nil
			case doubt != nil:
				return fmt.Errorf("cannot tell that it is needed by any %s: %w", pattern, doubt)
			default:
				return fmt.Errorf("is not needed by any %s", pattern)
			}
		})
	})
}

func blockOf(c *tfplan.Change) tfaddr.Address { return c.Address.Block() }

// byBlock returns the changes of each block, in the order of the first of each.
func byBlock(changes []*tfplan.Change) (groups [][]*tfplan.Change) {
	index := map[tfaddr.Address]int{}
	for _, c := range changes {
		k := blockOf(c)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], c)
	}
	return groups
}
