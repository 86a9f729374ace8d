package tfplan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Invocations returns the provider actions that the apply will run, each as a change with the action [Invoke].
// Its After holds the arguments, its Trigger the resource that sets it off, and its Reason the event, such as after_create.
func (p *Plan) Invocations() []*Change { return slices.Clone(p.parsed().invocations) }

// actions returns the invocations, and a no-op for each action block that has none, so that a pattern still finds it.
func (c *content) actions() []*Change {
	all := slices.Clone(c.invocations)
	if c.config == nil {
		return all
	}
	for address := range c.config().blocks() {
		if address.Mode == tfaddr.Action && !slices.ContainsFunc(c.invocations, func(i *Change) bool { return i.Address.Block() == address }) {
			all = append(all, &Change{Address: address, Action: NoOp, doc: c.doc})
		}
	}
	return all
}

type wireInvocation struct {
	Address   string `json:"address"`
	Provider  string `json:"provider_name"`
	Values    span   `json:"config_values"`
	Sensitive span   `json:"config_sensitive"`
	Unknown   span   `json:"config_unknown"`
	Trigger   struct {
		Address string `json:"triggering_resource_address"`
		Event   string `json:"action_trigger_event"`
	} `json:"lifecycle_action_trigger"`
}

var innerCapital = regexp.MustCompile(`\B[A-Z]`)

func (p *Plan) readInvocations(wire []wireInvocation) (err error) {
	for _, w := range wire {
		c := &Change{
			Provider: w.Provider, Action: Invoke, Reason: strings.ToLower(innerCapital.ReplaceAllString(w.Trigger.Event, "_$0")),
			After: Value{doc: p.doc, data: w.Values, unknown: w.Unknown, sensitive: w.Sensitive}, doc: p.doc,
		}
		if c.Address, err = tfaddr.Parse(w.Address); err == nil && w.Trigger.Address != "" { // -invoke has no trigger
			c.Trigger, err = tfaddr.Parse(w.Trigger.Address)
		}
		if err != nil {
			return err
		}
		p.invocations = append(p.invocations, c)
	}
	return nil
}
