package tfplan

import "github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"

// References returns what the arguments of a resource block refer to, as the plan's JSON has it:
// relative to the block's module, with the keys that are written as literals, and each followed
// by its prefixes. aws_vpc.main["eu"].id also gives aws_vpc.main["eu"] and aws_vpc.main.
//
// The JSON leaves out dynamic blocks, and does not look behind locals. [Plan.Graph] does.
func (p *Plan) References(block tfaddr.Address) []string {
	if p.parsed().config == nil {
		return nil
	}
	config := p.config()
	module := &config.root
	for _, call := range block.Module.Calls() {
		if module = module.ModuleCalls[call.Name].Module; module == nil {
			return nil
		}
	}
	address := tfaddr.Address{Mode: block.Mode, Type: block.Type, Name: block.Name}.String()
	for _, resource := range module.Resources {
		if resource.Address == address {
			return config.doc.appendReferences(nil, resource.Expressions.at)
		}
	}
	return nil
}

// appendReferences appends the references of an expression, or of the expressions and nested blocks within s.
func (d *document) appendReferences(references []string, s span) []string {
	if d.first(s) == '[' {
		for item := range d.items(s) {
			if d.first(item) == '"' {
				references = append(references, d.string(item))
			}
			references = d.appendReferences(references, item)
		}
	}
	for name, value := range d.members(s) {
		if string(name) != "constant_value" {
			references = d.appendReferences(references, value)
		}
	}
	return references
}
