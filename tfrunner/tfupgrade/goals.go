package tfupgrade

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A goal is something that a caller should do, in order to show what a change does.
type goal struct {
	aim     aim
	subject string         // the id of a site, or that of one of its arguments
	site    *forecast.Site // of the old release, which the caller needs; it may be nil
	names   []string       // the variables that bear on it
	holds   func(v view) bool
	plain   bool // it is not worth meeting with values that few would write

	met     bool
	tries   int  // the callers that have aimed at it, and the searches that found none
	owed    bool // an input is known that meets it
	excused bool // the old release seems to take none
}

// An aim is a kind of goal. Those of the lowest come first.
type aim int

const (
	differ aim = iota // an argument or the instances differ
	fail              // the new release refuses the input
	reach             // a block that has changed has an instance; only a plan can show that
	vary              // it is worth trying, and may be left out
)

// A view is an input, and what the two releases are forecast to make of it.
type view struct {
	input     inputs.Input
	old, next *forecast.Forecast
}

// A comparison finds the goals for two releases.
type comparison struct {
	old, next *release
	was, is   *digester
	goals     []*goal
	reaching  map[string]*goal // by the id of the site
}

func compare(old, next *release) *comparison {
	// A type that only gains optional attributes touches all that reads the variable, and seldom changes any of it.
	widened := map[string]bool{}
	for id, was := range old.sites {
		if is := next.sites[id]; was.Variable != nil && is != nil {
			widened[id] = onlyGains(was.Variable, is.Variable)
		}
	}
	c := &comparison{old: old, next: next, was: newDigester(old, nil), is: newDigester(next, nil), reaching: map[string]*goal{}}
	wasLax, isLax := newDigester(old, widened), newDigester(next, widened)
	for _, was := range old.Sites {
		id := old.ids[was]
		switch is := next.successor(id); {
		case was.Type == "variable" && was.Parent == nil && is != nil:
			c.addVariable(was, is)
		case was.Type == "output" && was.Parent == nil && is != nil && wasLax.site(was).sum != isLax.site(is).sum:
			for _, site := range append(wasLax.site(was).resources, was) {
				c.mustReach(site)
			}
			c.addArguments(was, is)
		case !hasObjects(was), is == nil && (was.Type == "data" || next.successor(was.Address()) == nil && was.Holder != nil):
		case is == nil || wasLax.site(was).sum != isLax.site(is).sum:
			c.mustReach(was)
			c.addInstances(was, is)
			fallthrough
		default:
			c.addArguments(was, is)
		}
	}
	c.addFailures()
	slices.SortStableFunc(c.goals, func(a, b *goal) int { return int(a.aim - b.aim) })
	return c
}

func hasObjects(site *forecast.Site) bool {
	return site.Type == "resource" || site.Type == "data" || site.Type == "dynamic" || site.Type == "module" && site.Module.Calls[site.Labels[0]] == nil
}

func (c *comparison) add(a aim, subject string, site *forecast.Site, names []string, holds func(view) bool) *goal {
	c.goals = append(c.goals, &goal{aim: a, subject: subject, site: site, names: names, holds: holds})
	return c.goals[len(c.goals)-1]
}

// mustReach makes it a doubt if no caller has an instance of a site.
func (c *comparison) mustReach(site *forecast.Site) {
	if id := c.old.ids[site]; c.reaching[id] == nil {
		c.reaching[id] = c.add(reach, id, site, c.old.Inputs(site), func(v view) bool { return v.old.Reaches(site) != forecast.No })
	}
}

// reachReaders has callers reach the blocks that read a resource, since that changes in place.
func (c *comparison) reachReaders(id string) {
	for _, site := range c.old.Sites {
		if site.Type == "resource" && slices.Contains(c.was.site(site).resources, c.old.sites[id]) {
			c.mustReach(site)
		}
	}
}

// addInstances aims at the instances of a block that has changed, and at those of the calls around it.
func (c *comparison) addInstances(was, is *forecast.Site) {
	for site := was; site != nil && was.Holder == nil; site, is = site.Parent, c.next.successor(c.old.ids[site.Parent]) {
		a, id, next := site.Repetition(), c.old.ids[site], is
		if slices.ContainsFunc(c.goals, func(g *goal) bool { return g.subject == id && g.aim == vary }) {
			continue
		}
		c.add(vary, id, site, c.old.Inputs(site), func(v view) bool { return len(keys(v.old, site)) > 1 })
		if next != nil && c.was.attr(site.Module, a).sum != c.is.attr(next.Module, next.Repetition()).sum {
			c.add(differ, id, site, union(c.old.Inputs(site), c.next.Inputs(next)), func(v view) bool {
				kept := keys(v.next, next)
				return slices.ContainsFunc(keys(v.old, site), func(key string) bool { return !slices.Contains(kept, key) })
			})
		}
	}
}

// keys returns those of a site's instances, as far as they are known.
func keys(f *forecast.Forecast, site *forecast.Site) (all []string) {
	attr := site.Repetition()
	if attr == nil {
		return []string{""}
	}
	for _, value := range f.Values(site, attr) {
		switch {
		case !value.IsKnown() || value.IsNull():
		case value.CanIterateElements():
			for key := range value.Elements() {
				all = append(all, key.GoString())
			}
		case value.RawEquals(cty.True): // of enabled
			all = append(all, "")
		case value.Type() == cty.Number:
			const enough = 100
			for n, _ := value.AsBigFloat().Int64(); n > 0; n = min(n-1, enough) {
				all = append(all, fmt.Sprint(n))
			}
		}
	}
	return all
}

// addArguments aims at the inputs for which an argument has another value, or one that cannot be forecast.
func (c *comparison) addArguments(was, is *forecast.Site) {
	if is == nil {
		return
	}
	before, after := arguments(was.Block, ""), arguments(is.Block, "")
	for _, path := range union(sortedKeys(before), sortedKeys(after)) {
		a, b := before[path], after[path]
		if c.was.attr(was.Module, a).sum == c.is.attr(is.Module, b).sum || was.Type == "output" && path != "value" {
			continue
		}
		subject, names := c.old.ids[was]+"."+path, union(c.old.InputsOf(was, a), c.next.InputsOf(is, b), c.old.Inputs(was))
		site, somewhere := was, func(test func(x, y cty.Value) bool) func(view) bool {
			return func(v view) bool {
				xs, ys := values(v.old, was, a, v.next, is, b), values(v.next, is, b, v.old, was, a)
				for i := range min(len(xs), len(ys)) {
					if test(xs[i], ys[i]) {
						return true
					}
				}
				return false
			}
		}
		if was.Type == "output" {
			site = nil
		} else if path == "for_each" || path == "count" {
			site = was.Parent
		}
		c.add(differ, subject, site, names, somewhere(func(x, y cty.Value) bool { return x.IsWhollyKnown() && y.IsWhollyKnown() && !forecast.Same(x, y) }))
		c.add(vary, subject, site, names, somewhere(func(x, y cty.Value) bool { return !x.IsWhollyKnown() || !y.IsWhollyKnown() }))
	}
}

// values returns those of an argument. One that is missing is null wherever its counterpart has a value.
func values(f *forecast.Forecast, site *forecast.Site, attr *hcl.Attribute, other *forecast.Forecast, there *forecast.Site, counterpart *hcl.Attribute) []cty.Value {
	if attr == nil {
		return slices.Repeat([]cty.Value{cty.NullVal(cty.DynamicPseudoType)}, len(other.Values(there, counterpart)))
	}
	return f.Values(site, attr)
}

// arguments returns the attributes of a block and of those within it that are no sites, by their paths.
func arguments(b *source.Block, prefix string) hcl.Attributes {
	all, seen := hcl.Attributes{}, map[string]int{}
	for name, attr := range b.Attrs {
		if name != "depends_on" && name != "provider" && name != "iterator" {
			all[prefix+name] = attr
		}
	}
	for _, nested := range b.Blocks {
		if !slices.Contains([]string{"dynamic", "lifecycle", "provisioner", "connection", "precondition"}, nested.Type) {
			maps.Copy(all, arguments(nested, fmt.Sprintf("%s%s[%d].", prefix, nested.Type, seen[nested.Type])))
			seen[nested.Type]++
		}
	}
	return all
}

// addVariable aims at the values that a variable no longer takes as it did.
func (c *comparison) addVariable(was, is *forecast.Site) {
	name := was.Labels[0]
	given := func(test func(cty.Value) bool) func(view) bool {
		return func(v view) bool { return v.input.SetsAny([]string{name}) && test(v.input[name]) }
	}
	if !was.Variable.Type.Equals(is.Variable.Type) {
		c.add(fail, was.Name, nil, []string{name}, given(func(value cty.Value) bool { return !is.Variable.Convert(value).IsWhollyKnown() }))
	}
	if was.Variable.Nullable && !is.Variable.Nullable {
		c.add(fail, was.Name, nil, []string{name}, given(cty.Value.IsNull))
	}
}

// addFailures aims at the new conditions, at the new expressions that may fail, and at the new blocks.
func (c *comparison) addFailures() {
	known, fresh := map[string]bool{}, map[hcl.Range]bool{}
	for m := range c.old.Tree.All() {
		for _, b := range m.Blocks {
			for attr := range b.AllAttrs() {
				known[c.was.attr(m, attr).sum+fmt.Sprint(b.Labels)] = true
			}
		}
	}
	for m := range c.next.Tree.All() {
		for _, b := range m.Blocks {
			for attr := range b.AllAttrs() {
				fresh[attr.Range] = fresh[attr.Range] || !known[c.is.attr(m, attr).sum+fmt.Sprint(b.Labels)]
			}
		}
	}
	needed := func(site *forecast.Site) *forecast.Site {
		if site != nil && (site.Type == "resource" || site.Type == "dynamic") {
			return c.old.sites[c.next.ids[site]]
		}
		return nil
	}
	for _, site := range c.next.Sites {
		switch id, condition := c.next.ids[site], site.Attrs["condition"]; {
		case site.IsCondition() && condition != nil && fresh[condition.Range]:
			c.add(fail, id, needed(site.Parent), c.next.Inputs(site), func(v view) bool { return v.next.Rejects(site) == forecast.Yes })
		case hasObjects(site) && c.old.sites[id] == nil:
			c.add(vary, id, needed(site.Parent), c.next.Inputs(site), func(v view) bool { return v.next.Reaches(site) != forecast.No })
		}
	}
	for _, risk := range c.next.Risks() {
		if fresh[risk.Attribute] {
			c.add(fail, c.next.lineOf(risk.Attribute), needed(risk.Site()), risk.Inputs, func(v view) bool { return v.next.Fails(risk) }).plain = true
		}
	}
}
