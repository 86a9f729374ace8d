package tfplan

import (
	"bytes"

	"github.com/go-json-experiment/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// configuration returns the plan's "configuration" member, or nil if it has none.
func (c *content) configuration() []byte {
	if c.configAt == (span{}) {
		return nil
	}
	return c.doc.bytes(c.configAt)
}

// config is the little that secrets and move detection need of the configuration.
type config struct {
	doc  *document
	root wireConfig
}

func (c *content) readConfig() *config {
	var wire struct {
		Root wireConfig `json:"root_module"`
	}
	doc := &document{text: c.configuration(), secrets: c.doc.secrets}
	// The text is valid JSON. If its shape is strange, use what was read.
	_ = json.Unmarshal(doc.text, &wire, decodeOptions)
	return &config{doc: doc, root: wire.Root}
}

// Variables returns the root module's variables as Terraform was given them:
// defaults included, and before any conversion to the declared type.
func (p *Plan) Variables() map[string]Value { return p.parsed().readVariables() }

func (c *content) readVariables() map[string]Value {
	variables := make(map[string]Value, len(c.variables))
	for name, data := range c.variables {
		config := c.config()
		sensitive := config.doc.bytes(config.root.Variables[name].Sensitive)
		variables[name] = c.doc.compose(c.doc.bytes(data), nil, sensitive)
	}
	return variables
}

// eachValue visits every value in the plan that may carry a mark.
func (c *content) eachValue(visit func(Value)) {
	for _, changes := range [][]*Change{c.resources, c.drift} {
		for _, change := range changes {
			visit(change.Before)
			visit(change.After)
		}
	}
	for _, output := range c.outputs {
		visit(output.Before)
		visit(output.After)
	}
	for _, value := range c.unlisted {
		visit(value)
	}
	if !bytes.Contains(c.configuration(), []byte(`"sensitive"`)) {
		return
	}
	for _, value := range c.readVariables() {
		visit(value)
	}
	config := c.config()
	config.eachConstant(&config.root, visit)
}

// eachConstant visits what the sources give to the variables of module and its
// children: defaults, and literal arguments.
func (c *config) eachConstant(module *wireConfig, visit func(Value)) {
	for _, variable := range module.Variables {
		visit(Value{doc: c.doc, data: variable.Default, sensitive: variable.Sensitive})
	}
	for _, call := range module.ModuleCalls {
		if call.Module == nil {
			continue
		}
		for name, argument := range call.Expressions {
			visit(Value{doc: c.doc, data: argument.Constant, sensitive: call.Module.Variables[name].Sensitive})
		}
		c.eachConstant(call.Module, visit)
	}
}

// arguments returns the attributes that each resource block sets.
func (c *config) arguments() map[tfaddr.Address]map[string]skipped {
	arguments := map[tfaddr.Address]map[string]skipped{}
	var walk func(module *wireConfig, prefix string)
	walk = func(module *wireConfig, prefix string) {
		for _, resource := range module.Resources {
			if block, err := tfaddr.Parse(prefix + resource.Address); err == nil {
				arguments[block] = resource.Expressions
			}
		}
		for name, call := range module.ModuleCalls {
			if call.Module != nil {
				walk(call.Module, prefix+"module."+name+".")
			}
		}
	}
	walk(&c.root, "")
	return arguments
}
