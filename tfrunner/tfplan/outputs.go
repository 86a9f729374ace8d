package tfplan

import (
	"errors"
	"fmt"
)

// Outputs holds the outputs of a root module by name. A name that is not
// there gives an absent [Value].
type Outputs map[string]Value

// OutputChange is what a plan does to one output of the root module.
type OutputChange struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
	Before Value  `json:"before"`
	After  Value  `json:"after"`
}

// ParseOutputs reads what `terraform output -json` prints, which is also the
// form of the "outputs" member of a state file. Like [Parse], it keeps data.
func ParseOutputs(data []byte, opts ...Option) (Outputs, error) {
	var wire map[string]wireOutput
	doc, err := decode(data, &wire)
	for _, output := range wire {
		if err == nil && output.Value == (span{}) {
			err = errors.New("an output has no value")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the outputs: %w; to get them, run `terraform output -json`", err)
	}
	doc.secrets = newSecrets(newOptions(opts).Secrets, func(visit func(Value)) {
		for _, value := range newOutputs(doc, wire) {
			visit(value)
		}
	})
	return newOutputs(doc, wire), nil
}

func newOutputs(doc *document, wire map[string]wireOutput) Outputs {
	outputs := make(Outputs, len(wire))
	for name, w := range wire {
		outputs[name] = Value{doc: doc, data: w.Value, sensitive: w.Sensitive}
	}
	return outputs
}

// Outputs returns the outputs as they will be after apply.
func (p *Plan) Outputs() Outputs {
	outputs := Outputs{}
	for _, output := range p.parsed().outputs {
		if output.Action != Delete {
			outputs[output.Name] = output.After
		}
	}
	return outputs
}

// OutputChanges returns the outputs that the plan changes, by name.
func (p *Plan) OutputChanges() []OutputChange {
	var changes []OutputChange
	for _, output := range p.parsed().outputs {
		if output.Action != NoOp {
			changes = append(changes, output)
		}
	}
	return changes
}
