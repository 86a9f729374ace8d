package tfplan

import "github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"

// References returns what each argument of a resource block refers to, as the plan's JSON has it:
// in the order written, relative to the block's module, with the keys that are literals, and each
// followed by its prefixes. aws_vpc.main["eu"].id also gives aws_vpc.main["eu"] and aws_vpc.main.
//
// The JSON leaves out dynamic blocks, and does not look behind locals. [Plan.Graph] does.
func (p *Plan) References(block tfaddr.Address) [][]string {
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

// appendReferences appends those of an expression, or of each expression within s.
func (d *document) appendReferences(all [][]string, s span) [][]string {
	if d.first(s) == '[' {
		var references []string
		for item := range d.items(s) {
			if d.first(item) == '"' {
				references = append(references, d.string(item))
			}
			all = d.appendReferences(all, item) // a nested block
		}
		if references != nil {
			all = append(all, references)
		}
	}
	for name, value := range d.members(s) {
		if string(name) != "constant_value" {
			all = d.appendReferences(all, value)
		}
	}
	return all
}
