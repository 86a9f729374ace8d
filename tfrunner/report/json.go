package report

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func (r *Report) writeJSON(out io.Writer) error {
	checks := r.checks()
	return encodeJSON(out, struct {
		Title            string                `json:"title,omitempty"`
		TerraformVersion string                `json:"terraform_version"`
		Passed           bool                  `json:"passed"`
		Errored          bool                  `json:"errored"`
		Incomplete       bool                  `json:"incomplete"`
		Summary          tfplan.Summary        `json:"summary"`
		Checks           []verdict             `json:"checks"`
		Conditions       []verdict             `json:"conditions"`
		Changes          []*tfplan.Change      `json:"changes"`
		Outputs          []tfplan.OutputChange `json:"outputs"`
		Drift            []*tfplan.Change      `json:"drift"`
		SuggestedMoves   []tfplan.Suggestion   `json:"suggested_moves"`
	}{
		r.Plan.Mask(r.Title), r.Plan.TerraformVersion, len(failures(checks)) == 0, r.Plan.Errored, r.Plan.Incomplete,
		r.Plan.Summary(), checks, r.conditions(), r.Plan.Changes(), r.Plan.OutputChanges(), r.Plan.Drift(), r.Plan.SuggestMoves(),
	})
}

func (d *diagram) writeJSON(out io.Writer) error {
	type node struct {
		Address   string             `json:"address"`
		Module    string             `json:"module"`
		Action    tfplan.Action      `json:"action"`
		Instances []tfgraph.Instance `json:"instances"`
	}
	type link struct {
		From string   `json:"from"`
		To   string   `json:"to"`
		Via  []string `json:"via"`
	}
	nodes, links := make([]node, len(d.blocks)), make([]link, len(d.edges))
	for i, b := range d.blocks {
		nodes[i] = node{b.name, string(b.address.Module), b.style.action, b.instances}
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
