package tfplan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// Plan is a parsed plan or state. It is safe for concurrent use.
type Plan struct {
	// TerraformVersion is the version of Terraform or OpenTofu that wrote it.
	TerraformVersion string
	// Errored means that planning failed part way. Such a plan passes no check.
	Errored bool
	// Incomplete means that the plan left something out: it was made with
	// -target or -refresh-only, or defers changes to a later plan.
	Incomplete bool
	// Refreshed means that the objects were read before planning, so that [Plan.Drift] is whole. No file says so.
	// It is set for a plan that a runner made; set it yourself for another, if that was made without -refresh=false.
	Refreshed bool
	// Applyable means that applying the plan is allowed, and would change something.
	Applyable bool
	// Targets says where the changes land, as far as the providers' settings and answers show it.
	// Only a runner from tfrunner.Open knows, since the JSON does not.
	Targets []Target

	*content
}

// A Target is one fact about where a provider works, such as its account. Secrets in it are masked.
type Target struct {
	Provider string `json:"provider"` // the configuration, such as aws or aws.west
	Kind     string `json:"kind"`     // such as account, region, project or cluster
	Name     string `json:"name"`
}

// content is the part of a plan that holds secrets.
type content struct {
	doc         *document
	state       bool
	options     options
	resources   []*Change
	drift       []*Change
	invocations []*Change
	outputs     []OutputChange
	variables   map[string]span
	checks      []wireCheck
	unlisted    []Value // of deferred changes and the prior state, kept for their secrets
	configAt    span

	mayHaveFailed bool // it is incomplete, and its version does not mark a failed plan

	blocks lazyBlocks
	config func() *config
	index  lazyIndex
}

// parsed returns the plan's content, which is empty for a nil or zero Plan.
func (p *Plan) parsed() *content {
	if p == nil || p.content == nil {
		return &content{doc: new(document)}
	}
	return p.content
}

// IsState reports whether p came from [ParseState].
func (p *Plan) IsState() bool { return p.parsed().state }

// Changes returns what the plan does to resources, moves and imports included:
// each of [Plan.Resources] whose action is not [NoOp].
func (p *Plan) Changes() []*Change { return withoutNoOps(p.parsed().resources) }

// Resources returns every object that the plan knows, changed or not, with the
// data sources that were read while planning.
func (p *Plan) Resources() []*Change { return slices.Clone(p.parsed().resources) }

// Drift returns the updates and deletes that were made outside Terraform and
// found on refresh. They are not planned work. A provider that merely reads back
// an empty list or map where the state had null has found no drift.
func (p *Plan) Drift() []*Change {
	return slices.DeleteFunc(withoutNoOps(p.parsed().drift), func(c *Change) bool {
		return c.Action == Move || c.Action == Update && !slices.ContainsFunc(c.Diff(), Difference.matters)
	})
}

func withoutNoOps(changes []*Change) []*Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c *Change) bool { return c.Action == NoOp })
}

// Mask returns text with the plan's secrets replaced by "(sensitive)".
func (p *Plan) Mask(text string) string { return p.parsed().doc.secrets.mask(text) }

// JSON returns the text that was parsed, as UTF-8, with its secrets in clear.
func (p *Plan) JSON() []byte { return bytes.Clone(p.parsed().doc.text) }

// Raw decodes the whole plan into terraform-json's types, with its secrets in clear.
func (p *Plan) Raw() (*tfjson.Plan, error) {
	if p.IsState() {
		return nil, errors.New("a state has no plan form; decode its JSON instead")
	}
	raw := new(tfjson.Plan)
	raw.UseJSONNumber(true)
	if err := json.Unmarshal(p.parsed().doc.text, raw); err != nil {
		return nil, fmt.Errorf("decode the plan: %w", err)
	}
	return raw, nil
}

// String returns the line of [Summary.String]. For an errored plan it starts with "planning failed".
// An empty, incomplete plan of Terraform 1.4 or 1.5 says that planning may have failed.
func (p *Plan) String() string {
	if p.IsState() {
		return fmt.Sprintf("state of %d resources", len(p.resources))
	}
	switch summary := p.Summary(); {
	case p == nil || !p.Errored:
		if p.parsed().mayHaveFailed && summary == (Summary{}) {
			return "incomplete; planning may have failed"
		}
		return summary.String()
	case summary == Summary{}:
		return "planning failed"
	default:
		return "planning failed; so far " + summary.String()
	}
}

// Format prints the text of String for every verb, so that none shows a secret.
func (p *Plan) Format(f fmt.State, verb rune) { format(f, verb, p.String()) }
