package cover

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/planned"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// evidence is what one plan shows. A plan lists resources, but not which of several dynamic blocks gave a block, or
// what a child module's variables were. Those come from evaluating the module with the plan's variables and objects.
type evidence struct {
	*forecast.Forecast
	partial bool                        // the plan leaves things out, so a forecast proves nothing
	objects map[string][]*tfplan.Change // by the address of their block, and of each module above it
	sites   []*forecast.Site

	overridden []string // module calls whose contents a suite has left out
}

// forecast returns the one for a plan, which may be nil. It serves until the next is made.
func (r *Recorder) forecast(plan *tfplan.Plan, given map[string]cty.Value) *forecast.Forecast {
	r.config.Objects = eval.ObjectsFrom(planned.Attributes(plan, true))
	return r.config.For(given)
}

func (r *Recorder) examine(plan *tfplan.Plan, given map[string]cty.Value) evidence {
	e := evidence{
		Forecast: r.forecast(plan, given),
		partial:  plan.Incomplete, objects: map[string][]*tfplan.Change{}, sites: r.sites,
	}
	for _, c := range plan.Resources() {
		if !c.Remains() || c.Skipped {
			continue
		}
		block := c.Address.Block()
		e.objects[block.String()] = append(e.objects[block.String()], c)
		calls := block.Module.Calls()
		for i := range calls {
			module := string(tfaddr.ModuleOf(calls[:i+1]...))
			e.objects[module] = append(e.objects[module], c)
		}
	}
	return e
}

// exists reports whether a resource, data or module block has an instance. Nil stands for the root module.
// A plan has no object for a module, and a suite's has none for a data source that it has read already.
func (e evidence) exists(site *forecast.Site) bool {
	if site == nil || len(e.objects[site.Address()]) > 0 {
		return true
	}
	overridden := slices.ContainsFunc(e.overridden, func(call string) bool { return strings.HasPrefix(site.Address(), call+".") })
	return site.Type != "resource" && !e.partial && !overridden && e.Reaches(site) == forecast.Yes
}

// generated reports whether a dynamic block gave a block. If its for_each depends on a provider, it did when
// an object has more blocks of its type than are written out, and no other dynamic block can have given them.
func (e evidence) generated(site *forecast.Site) bool {
	objects := e.objects[site.Address()]
	if answer := e.Reaches(site); answer != forecast.Maybe {
		return answer == forecast.Yes && len(objects) > 0
	}
	typ := site.Labels[0]
	for _, rival := range e.sites {
		if rival != site && rival.Holder == site.Holder && rival.Module == site.Module && slices.Equal(rival.Labels, site.Labels) && e.Reaches(rival) != forecast.No {
			return false
		}
	}
	written := len(site.Holder.OfType(typ))
	return slices.ContainsFunc(objects, func(c *tfplan.Change) bool { return mostBlocks(c.After, site.Path) > written })
}

// mostBlocks returns the greatest number of blocks that one holder has at path.
func mostBlocks(holder tfplan.Value, path []string) (most int) {
	value := holder.Walk(tfaddr.Path{tfaddr.Name(path[0])})
	blocks := value.Elements()
	if value.Kind() == tfplan.Object {
		blocks = []tfplan.Value{value}
	}
	if len(path) == 1 {
		return len(blocks)
	}
	for _, block := range blocks {
		most = max(most, mostBlocks(block, path[1:]))
	}
	return most
}

// variablesOf returns the values that a plan was given for the root variables. One that the plan lacks is unknown.
func (r *Recorder) variablesOf(plan *tfplan.Plan) map[string]cty.Value {
	values, variables := map[string]cty.Value{}, plan.Variables()
	for _, block := range r.config.Tree.OfType("variable") {
		name := block.Labels[0]
		var value ctyjson.SimpleJSONValue
		if text, err := tfplan.As[json.RawMessage](variables[name]); variables[name].Kind() == tfplan.Null {
			values[name] = cty.NullVal(cty.DynamicPseudoType)
		} else if err == nil && value.UnmarshalJSON(text) == nil {
			values[name] = value.Value
		} else {
			values[name] = cty.DynamicVal
		}
	}
	return values
}
