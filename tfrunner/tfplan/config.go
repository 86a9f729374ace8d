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

// config is the little of the configuration that is needed outside the graph.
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
	for _, changes := range [][]*Change{c.resources, c.drift, c.invocations} {
		for _, change := range changes {
			c.eachAttribute(change, visit)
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

// eachAttribute visits the values of a change, but for attributes that are marked though they hold no secret.
func (c *content) eachAttribute(change *Change, visit func(Value)) {
	after := change.After
	if c.options.Overmarked == nil || after.Kind() != Object || after.IsSensitive() || !after.doc.touches(after.sensitive) {
		visit(change.Before)
		visit(after)
		return
	}
	old := change.Before.Members()
	for name, v := range after.Members() {
		if !v.doc.touches(v.sensitive) || !c.options.Overmarked(change.Address, name) {
			visit(v)
		} else if v.Equal(old[name]) {
			delete(old, name)
		}
	}
	for _, v := range old {
		visit(v)
	}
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

// declaration is what the configuration says of a resource block.
type declaration struct {
	arguments span // an object with a member for each attribute that the block sets
	repeated  bool // by count or for_each, its own or a module's
}

func (c *config) blocks() map[tfaddr.Address]declaration {
	blocks := map[tfaddr.Address]declaration{}
	var walk func(module *wireConfig, prefix string, repeated bool)
	walk = func(module *wireConfig, prefix string, repeated bool) {
		for _, resource := range module.Resources {
			if address, err := tfaddr.Parse(prefix + resource.Address); err == nil {
				blocks[address] = declaration{resource.Expressions.at, repeated || resource.repeats()}
			}
		}
		for _, action := range module.Actions {
			if address, err := tfaddr.Parse(prefix + action.Address); err == nil {
				blocks[address] = declaration{}
			}
		}
		for name, call := range module.ModuleCalls {
			if call.Module != nil {
				walk(call.Module, prefix+"module."+name+".", repeated || call.repeats())
			}
		}
	}
	walk(&c.root, "", false)
	return blocks
}

// lacks reports whether the configuration has no such module.
func (c *config) lacks(calls []tfaddr.Call) bool {
	module := &c.root
	for _, call := range calls {
		if module = module.ModuleCalls[call.Name].Module; module == nil {
			return true
		}
	}
	return false
}
