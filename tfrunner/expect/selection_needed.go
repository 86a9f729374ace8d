package expect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// NeededBy checks that, for every selected instance, an instance that matches pattern depends on
// it: that each bucket has its versioning. Both must remain after apply. The dependency may pass
// through locals, variables and outputs, but not through another resource.
//
// Terraform records dependencies between blocks, so instances are paired by their modules and keys.
// Where that is not possible, the check fails and says that it cannot tell.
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
		selected := groupBy(instances, blockOf)
		candidates, _ := users.remaining(p) // optional and well formed
		n := needs{plan: p, needed: map[*tfplan.Change]bool{}, doubts: map[*tfplan.Change]error{}}
		var gap error
		for _, user := range inGroups(candidates, blockOf) {
			dependencies, err := g.Dependencies(blockOf(user[0]).String())
			gap = cmp.Or(gap, err)
			for _, block := range dependencies {
				if selected[block] != nil {
					all, _ := remaining(p, block.String()) // some are selected
					n.pairBlocks(all, user)
				}
			}
		}
		return listOffenders(instances, func(c *tfplan.Change) error {
			switch doubt := cmp.Or(n.doubts[c], gap); {
			case n.needed[c]:
				return nil
			case doubt != nil:
				return fmt.Errorf("cannot tell that it is needed by any %s: %w", pattern, doubt)
			default:
				return fmt.Errorf("is not needed by any %s", pattern)
			}
		})
	})
}

// needs collects which instances are needed, and why that cannot be told of others.
type needs struct {
	plan   *tfplan.Plan
	needed map[*tfplan.Change]bool
	doubts map[*tfplan.Change]error
}

// pairBlocks takes the instances of a block, and those of a block that depends on it.
// Within a module that holds both, an instance of the module refers only to its own objects.
func (n needs) pairBlocks(targets, users []*tfplan.Change) {
	a, b := targets[0].Address.Module.Calls(), users[0].Address.Module.Calls()
	shared := 0
	for shared < min(len(a), len(b)) && a[shared].Name == b[shared].Name {
		shared++
	}
	sharedModule := func(c *tfplan.Change) tfaddr.Module { return tfaddr.ModuleOf(c.Address.Module.Calls()[:shared]...) }
	usersIn := groupBy(users, sharedModule)
	for module, siblings := range groupBy(targets, sharedModule) {
		if usersIn[module] != nil {
			n.pairInstances(siblings, usersIn[module], shared)
		}
	}
}

// pairInstances is pairBlocks within one instance of the shared module, which is so many calls deep.
func (n needs) pairInstances(targets, users []*tfplan.Change, shared int) {
	mark := func(needed func(*tfplan.Change) bool) {
		for _, c := range targets {
			n.needed[c] = n.needed[c] || needed(c)
		}
	}
	all := func(*tfplan.Change) bool { return true }
	if len(targets) == 1 {
		mark(all)
		return
	}

	user := users[0].Address
	doubt := func(why string) {
		for _, c := range targets {
			n.doubts[c] = fmt.Errorf("%s %s", user.Block(), why)
		}
	}
	inSharedModule := len(user.Module.Calls()) == shared
	refers, comesLast := map[string]bool{}, map[string]bool{}
	for _, argument := range n.plan.References(user) {
		for _, reference := range argument {
			refers[reference] = inSharedModule
		}
		comesLast[argument[len(argument)-1]] = inSharedModule
	}
	byLiteralKey := func(c *tfplan.Change) bool {
		name, key := firstStep(c.Address, shared)
		return !key.IsZero() && refers[name+key.String()]
	}
	if slices.ContainsFunc(targets, byLiteralKey) {
		mark(byLiteralKey)
		return
	}

	varies := variesByKey(n.plan, user, shared)
	// A reference that follows may be a key, as in aws_subnet.app[var.zone].id.
	if name, key := firstStep(targets[0].Address, shared); comesLast[name] && !key.IsZero() && !varies {
		switch picks, canTell := picksFrom(n.plan, user, name); {
		case !canTell:
			doubt("may use only some instances of its block; give the sources (-dir on the command line)")
			return
		case !picks:
			mark(all) // as in aws_subnet.app[*].id
			return
		}
	}

	keys := func(c *tfplan.Change) string { return keysBelow(c.Address, shared) }
	targetsWith, usersWith := groupBy(targets, keys), groupBy(users, keys)
	switch {
	case !varies && len(users) > 1:
		doubt("depends on its block, but uses neither each nor count.index")
	case varies && !slices.ContainsFunc(users, func(c *tfplan.Change) bool { return targetsWith[keys(c)] == nil }):
		mark(func(c *tfplan.Change) bool { return usersWith[keys(c)] != nil })
	case len(users) == len(targets):
		mark(all)
	default:
		doubt("depends on its block, but their keys do not pair up")
	}
}

// picksFrom reports whether user takes only some instances of the named block, and whether the sources are there to tell.
func picksFrom(p *tfplan.Plan, user tfaddr.Address, name string) (picks, canTell bool) {
	return bridge.PicksFrom.(func(*tfplan.Plan, tfaddr.Address, string) (bool, bool))(p, user, name)
}

// variesByKey reports whether the instances of user, below the module at the given depth, may refer to different objects.
func variesByKey(p *tfplan.Plan, user tfaddr.Address, depth int) bool {
	return bridge.VariesByKey.(func(*tfplan.Plan, tfaddr.Address, int) bool)(p, user, depth)
}

// firstStep returns how the module at the given depth names a, or the module call that holds it.
func firstStep(a tfaddr.Address, depth int) (name string, key tfaddr.Key) {
	if calls := a.Module.Calls(); len(calls) > depth {
		return "module." + calls[depth].Name, calls[depth].Key
	}
	return tfaddr.Address{Mode: a.Mode, Type: a.Type, Name: a.Name}.String(), a.Key
}

// keysBelow returns the keys of a from the given depth on. It leaves out a last [0] that
// follows another key, since count = 1 is how a module switches a resource on.
func keysBelow(a tfaddr.Address, depth int) string {
	var keys strings.Builder
	for _, call := range a.Module.Calls()[depth:] {
		keys.WriteString(call.Key.String())
	}
	if keys.Len() == 0 || a.Key != tfaddr.Index(0) {
		keys.WriteString(a.Key.String())
	}
	return keys.String()
}

func blockOf(c *tfplan.Change) tfaddr.Address { return c.Address.Block() }

func groupBy[K comparable](changes []*tfplan.Change, key func(*tfplan.Change) K) map[K][]*tfplan.Change {
	groups := map[K][]*tfplan.Change{}
	for _, group := range inGroups(changes, key) {
		groups[key(group[0])] = group
	}
	return groups
}

// inGroups returns the changes that share a key, in the order of the first of each.
func inGroups[K comparable](changes []*tfplan.Change, key func(*tfplan.Change) K) [][]*tfplan.Change {
	var groups [][]*tfplan.Change
	index := map[K]int{}
	for _, c := range changes {
		k := key(c)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], c)
	}
	return groups
}
