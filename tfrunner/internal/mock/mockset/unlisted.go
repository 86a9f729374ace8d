package mockset

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// This file adds the made-up values that a module reads, but that are among no object of its plan.

// addVariables adds the parts of variables that another sandbox made up. Each path starts with a variable's name.
func (m *marker) addVariables(paths []tfaddr.Path) {
	given, unknown := m.variables, map[string]bool{}
	for _, path := range paths {
		name, _ := path[0].Name()
		value, _ := given(name)
		holder := holderOf(flow.Read{Variable: name})
		if value.Type() == cty.String { // an input is text to a variable that has no type
			path = path[:1]
		}
		values := valuesAt(planValue(value), path[1:])
		if !value.IsKnown() { // a run computes it, perhaps from the input of the same name
			values = []tfplan.Value{{}}
		}
		for _, v := range values {
			m.madeUp[holder] = append(m.madeUp[holder], madeUpValue{v, mock.Place{Path: path[1:], Origin: madeup.Elsewhere}})
		}
		unknown[name] = true
	}
	m.variables = func(name string) (cty.Value, bool) {
		if unknown[name] || given == nil {
			return cty.DynamicVal, true
		}
		return given(name)
	}
}

// addEarlier adds a value that stands for those of earlier runs, if the run's variables hold any.
func (m *marker) addEarlier() {
	if m.run == nil {
		return
	}
	for _, b := range m.run.settings {
		for _, setting := range b.Attrs {
			for _, reference := range setting.Expr.Variables() {
				if ref := source.RefOf(reference); ref.Kind == "run" && m.run.earlier[ref.Name] != nil && len(m.run.earlier[ref.Name].madeUp) > 0 {
					m.madeUp[tfaddr.Address{Type: "run", Name: ref.Name}] = []madeUpValue{m.run.earlier[ref.Name].anyMadeUp()}
				}
			}
		}
	}
}

// addUnlisted adds what the mocks have made up for the types of the objects whose values the engine leaves out: ephemeral
// resources, the data sources of check blocks, and all data sources in the plan of a suite's run.
func (m *marker) addUnlisted(tree *source.Tree, notes *mock.Notes) {
	if m.run != nil && m.run.providers != nil { // whose own mocks may have answered
		return
	}
	for scope := range eval.New(tree).Root(m.variables).Scopes() {
		for _, b := range scope.TypedBlocks() {
			address := flow.Site{Scope: scope, Block: b}.Address()
			mayBeLeftOut := b.Type == "ephemeral" || b.Type == "data" && (m.run != nil && !m.run.Applies() || !slices.Contains(scope.Blocks, b))
			isListed := slices.ContainsFunc(m.instances[address], func(c *tfplan.Change) bool { return c.Action != tfplan.Read })
			if !mayBeLeftOut || isListed || scope.Instances(b, 1) == nil {
				continue
			}
			samples := notes.Samples(mock.Type{Kind: mock.Kind(b.Type), Name: address.Type})
			for _, name := range slices.Sorted(maps.Keys(samples)) {
				if b.Attrs[name] == nil && (m.run == nil || !slices.Contains(m.run.given[address.Type], name)) {
					place := mock.Place{Path: tfaddr.Path{tfaddr.Name(name)}, Origin: madeup.Origin{Kind: b.Type, Type: address.Type, Attribute: name}}
					m.madeUp[address] = append(m.madeUp[address], madeUpValue{planValue(samples[name]), place})
				}
			}
		}
	}
}

// planValue returns a value as a plan would hold it. It is absent unless that is known.
func planValue(value cty.Value) tfplan.Value {
	text, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	if err != nil {
		return tfplan.Value{}
	}
	v, _ := tfplan.ValueOf(json.RawMessage(text))
	return v
}
