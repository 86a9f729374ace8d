package report

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// jsonHead is what a report on one plan and a report on several both start with.
type jsonHead struct {
	Title      string         `json:"title,omitempty"`
	Passed     bool           `json:"passed"`
	Gated      bool           `json:"gated"`
	Errored    bool           `json:"errored"`
	Incomplete bool           `json:"incomplete"`
	Summary    tfplan.Summary `json:"summary"`
	Checks     []verdict      `json:"checks"`
}

type jsonPlan struct {
	jsonHead
	TerraformVersion string                `json:"terraform_version"`
	Conditions       []verdict             `json:"conditions"`
	Changes          []*tfplan.Change      `json:"changes"`
	Invocations      []*tfplan.Change      `json:"invocations"`
	NotPlanned       []string              `json:"not_planned"`
	Targets          []tfplan.Target       `json:"targets"`
	Outputs          []tfplan.OutputChange `json:"outputs"`
	Drift            []*tfplan.Change      `json:"drift"`
	SuggestedMoves   []tfplan.Suggestion   `json:"suggested_moves"`
	Guesses          []guess               `json:"guesses"`
	Apply            *jsonApply            `json:"apply,omitempty"`
}

// jsonApply names the changes by how far they got.
type jsonApply struct {
	Succeeded  bool     `json:"succeeded"`
	Done       []string `json:"done"`
	Failed     []string `json:"failed"`
	Unknown    []string `json:"unknown"`
	NotReached []string `json:"not_reached"`
}

func (doc *document) writeJSON(out io.Writer) error {
	if doc.single() {
		return encodeJSON(out, doc.plans[0].json(doc.title))
	}
	all := jsonHead{Title: doc.title, Passed: doc.outcome().level != levelFailed, Gated: true, Summary: doc.total(), Checks: doc.checks}
	plans := make([]jsonPlan, len(doc.plans))
	for i, p := range doc.plans {
		plans[i] = p.json(p.name)
		all.Gated, all.Errored, all.Incomplete = all.Gated && p.gated, all.Errored || p.failed, all.Incomplete || p.Incomplete
	}
	return encodeJSON(out, struct {
		jsonHead
		Plans []jsonPlan `json:"plans"`
	}{all, plans})
}

func (p *planView) json(title string) jsonPlan {
	names := map[progress][]string{}
	for _, g := range p.groups {
		for _, c := range g.changes {
			names[g.progress] = append(names[g.progress], c.Name())
		}
	}
	var apply *jsonApply
	if p.apply != nil {
		apply = &jsonApply{p.apply.Err == nil, names[stepDone], names[stepFailed], names[stepStarted], names[notReached]}
	}
	return jsonPlan{
		jsonHead{title, len(failures(p.checks)) == 0, p.gated, p.failed, p.Incomplete, p.Summary(), p.checks},
		p.TerraformVersion, p.conditions, p.Changes(), p.Invocations(), names[""], p.Targets,
		p.OutputChanges(), p.Drift(), p.SuggestMoves(), p.guesses, apply,
	}
}

func (d *diagram) writeJSON(out io.Writer) error {
	type node struct {
		Address   string             `json:"address"`
		Module    string             `json:"module"`
		Action    tfplan.Action      `json:"action"`
		Instances []tfgraph.Instance `json:"instances"`
		Guess     bool               `json:"guess,omitzero"`
	}
	type link struct {
		From string   `json:"from"`
		To   string   `json:"to"`
		Via  []string `json:"via"`
	}
	nodes, links := make([]node, len(d.blocks)), make([]link, len(d.edges))
	for i, b := range d.blocks {
		nodes[i] = node{b.name, string(b.address.Module), b.style.action, b.instances, b.guessed}
	}
	for i, e := range d.edges {
		links[i] = link{d.blocks[e.From].name, d.blocks[e.To].name, e.via}
	}
	return encodeJSON(out, struct {
		Complete bool     `json:"complete"`
		Gaps     []string `json:"gaps"`
		Nodes    []node   `json:"nodes"`
		Edges    []link   `json:"edges"`
	}{len(d.gaps) == 0, d.gaps, nodes, links})
}

// encodeJSON streams v, with [] for a nil slice. Two keys of an object may be the same once masked.
func encodeJSON(out io.Writer, v any) error {
	encoder := jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(encoder, v)
}
