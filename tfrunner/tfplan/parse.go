package tfplan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Option adds to what a parser knows.
type Option func(*options)

type options = planoption.Set

func newOptions(opts []Option) options {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	return o
}

// Sources names the root module that was planned. Its files complete the
// dependency graph, and are read when that is first asked for.
func Sources(dir string) Option { return func(o *options) { o.Dir = dir } }

// Secrets adds text to mask, beyond what the JSON marks as sensitive.
func Secrets(values ...string) Option {
	return func(o *options) { o.Secrets = append(o.Secrets, values...) }
}

// Parse reads what `terraform show -json PLANFILE` prints, in UTF-8 or, after
// a byte order mark, UTF-16. It refuses more than [MaxSize] bytes, and values
// nested more than 200 deep.
//
// The plan reads its values from data when they are asked for, so the caller
// must not change data afterwards.
func Parse(data []byte, opts ...Option) (*Plan, error) {
	p, err := parse(data, false, opts)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w; to get plan JSON, run `terraform plan -out=tfplan`, then `terraform show -json tfplan`", err)
	}
	return p, nil
}

// ParseState reads what `terraform show -json` prints for a state, as a plan
// that leaves everything as it is. Checks of attributes, counts, presence and
// outputs work on it; checks about changes refuse it. Like [Parse], it keeps data.
func ParseState(data []byte, opts ...Option) (*Plan, error) {
	p, err := parse(data, true, opts)
	if err != nil {
		return nil, fmt.Errorf("cannot read the state: %w; to get state JSON, run `terraform show -json`", err)
	}
	return p, nil
}

func parse(data []byte, state bool, opts []Option) (*Plan, error) {
	doc, w, err := decodeFile(data)
	switch {
	case err != nil:
		return nil, err
	case state && w.isPlan():
		return nil, errors.New("it is the JSON of a plan")
	case !state && !w.isPlan():
		return nil, errors.New("it is the JSON of a state, which `terraform show -json` prints when given no plan file")
	case state:
		w.PriorState.Values = w.Values
	}
	p := &Plan{TerraformVersion: w.TerraformVersion}
	p.content = &content{doc: doc, state: state, options: newOptions(opts), configAt: w.Configuration.at}
	p.config = sync.OnceValue(p.readConfig)
	doc.secrets = newSecrets(p.options.Secrets, p.eachValue)
	return p, p.read(w)
}

func (p *Plan) read(w *wireFile) (err error) {
	if p.resources, err = p.readChanges(w.ResourceChanges); err != nil {
		return err
	}
	if p.drift, err = p.readChanges(w.ResourceDrift); err != nil {
		return err
	}
	if err = p.readPriorState(&w.PriorState.Values.RootModule); err != nil {
		return err
	}
	for _, deferred := range w.DeferredChanges {
		before, after := p.values(&deferred.ResourceChange.Change)
		p.unlisted = append(p.unlisted, before, after)
	}
	if err = p.readInvocations(w.ActionInvocations); err != nil {
		return err
	}
	p.explainDestroy()

	p.variables = make(map[string]span, len(w.Variables))
	for name, variable := range w.Variables {
		p.variables[name] = variable.Value
	}
	for _, check := range w.Checks {
		// A block with no instances is said to pass, though nothing was checked.
		if len(check.Instances) == 0 && Status(check.Status) != StatusPass {
			p.checks = append(p.checks, check.wireCheck)
		}
		for _, instance := range check.Instances {
			instance.Address.Kind = check.Address.Kind
			p.checks = append(p.checks, instance)
		}
	}
	if err = p.readOutputs(w); err != nil {
		return err
	}
	p.readStatus(w)
	return nil
}

func (p *Plan) readChanges(wire []*wireResourceChange) ([]*Change, error) {
	changes := make([]*Change, 0, len(wire))
	for _, w := range wire {
		if w == nil {
			return nil, errors.New("a resource change is null")
		}
		c, err := p.readChange(w)
		if err != nil {
			return nil, err
		}
		// OpenTofu lists ephemeral resources, which it opens but never changes.
		if c.Address.Mode != tfaddr.Ephemeral {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

func (p *Plan) readChange(w *wireResourceChange) (c *Change, err error) {
	c = &Change{
		Provider: p.doc.string(w.Provider), Deposed: p.doc.string(w.Deposed), Reason: p.doc.string(w.Reason),
		doc: p.doc, replacePaths: w.Change.ReplacePaths,
	}
	if c.Address, err = tfaddr.Parse(p.doc.string(w.Address)); err != nil {
		return nil, err
	}
	if previous := p.doc.string(w.PreviousAddress); previous != "" && previous != p.doc.string(w.Address) {
		if c.PreviousAddress, err = tfaddr.Parse(previous); err != nil {
			return nil, err
		}
	}
	if c.Action, c.CreateBeforeDestroy = readAction(p.doc, w.Change.Actions); c.Action == "" {
		return nil, fmt.Errorf("a change of %s has no actions", c.Address.Block())
	}
	c.Importing = p.doc.first(w.Change.Importing) == '{'
	if c.Action == NoOp && c.Importing {
		c.Action = Import
	} else if c.Action == NoOp && !c.PreviousAddress.IsZero() {
		c.Action = Move
	}
	c.Before, c.After = p.values(&w.Change)
	if c.Action == Forget {
		c.After = Value{}
	}
	return c, nil
}

func (p *Plan) values(w *wireChange) (before, after Value) {
	return Value{doc: p.doc, data: w.Before, sensitive: w.BeforeSensitive},
		Value{doc: p.doc, data: w.After, unknown: w.AfterUnknown, sensitive: w.AfterSensitive}
}

// readPriorState adds the objects that have no entry among the changes: data
// sources read while planning, and whatever the plan did not look at.
func (p *Plan) readPriorState(root *wireModule) error {
	type object struct {
		address tfaddr.Address
		deposed string
	}
	if len(root.Resources)+len(root.ChildModules) == 0 {
		return nil
	}
	planned := make(map[object]bool, len(p.resources))
	for _, c := range p.resources {
		planned[object{c.Address, c.Deposed}] = true
	}
	for _, w := range root.appendResources(nil) {
		if w == nil {
			return errors.New("a resource is null")
		}
		address, err := tfaddr.Parse(w.Address)
		if err != nil {
			return err
		}
		value := Value{doc: p.doc, data: w.Values, sensitive: w.Sensitive}
		if planned[object{address, w.Deposed}] || address.Mode == tfaddr.Ephemeral {
			if p.doc.touches(w.Sensitive) { // the change may have lost a mark that the state has
				p.unlisted = append(p.unlisted, value)
			}
			continue
		}
		p.resources = append(p.resources, &Change{
			Address: address, Action: NoOp, Provider: w.Provider, Deposed: w.Deposed,
			Skipped: !p.state && address.Mode == tfaddr.Managed,
			Before:  value, After: value, doc: p.doc,
		})
	}
	return nil
}

func (m *wireModule) appendResources(all []*wireResource) []*wireResource {
	all = append(all, m.Resources...)
	for i := range m.ChildModules {
		all = m.ChildModules[i].appendResources(all)
	}
	return all
}

func (p *Plan) readOutputs(w *wireFile) error {
	outputs := map[string]OutputChange{}
	for name, value := range newOutputs(p.doc, w.PriorState.Values.Outputs) {
		outputs[name] = OutputChange{Name: name, Action: NoOp, Before: value, After: value}
	}
	for name, change := range w.OutputChanges {
		output := OutputChange{Name: name}
		if output.Action, _ = readAction(p.doc, change.Actions); output.Action == "" {
			return fmt.Errorf("the change of output %s has no actions", name)
		}
		output.Before, output.After = p.values(&change)
		// An output that stops being sensitive is still marked in its last change.
		if output.Action == Update && output.After.IsSensitive() {
			if declared, ok := p.config().root.Outputs[name]; ok && !declared.Sensitive {
				output.After.sensitive = span{}
			}
		}
		outputs[name] = output
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		p.outputs = append(p.outputs, outputs[name])
	}
	return nil
}
