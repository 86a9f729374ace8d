package static

import (
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"
)

// yamlDecode gives the structure and the strings of a document. Whatever parsers of YAML read differently is unknown.
var yamlDecode = function.New(&function.Spec{
	Params: []function.Parameter{{Type: cty.String}},
	Type:   function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		var document yaml.Node
		err := yaml.Unmarshal([]byte(args[0].AsString()), &document)
		if err != nil || len(document.Content) != 1 {
			return cty.DynamicVal, err
		}
		return yamlValue(document.Content[0]), nil
	},
})

// oldYAMLScalar matches the unquoted strings that YAML 1.1 may take for something else.
var oldYAMLScalar = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|[-+.]?\d[\d_:.]*)$`)

func yamlValue(node *yaml.Node) cty.Value {
	switch {
	case node.Kind == yaml.SequenceNode:
		var elements []cty.Value
		for _, element := range node.Content {
			elements = append(elements, yamlValue(element))
		}
		return cty.TupleVal(elements)
	case node.Kind == yaml.MappingNode:
		members := map[string]cty.Value{}
		for i := 0; i < len(node.Content); i += 2 {
			name := yamlValue(node.Content[i])
			if name.Type() != cty.String {
				return cty.DynamicVal
			}
			members[name.AsString()] = yamlValue(node.Content[i+1])
		}
		return cty.ObjectVal(members)
	case node.Kind != yaml.ScalarNode:
	case node.Tag == "!!bool":
		return cty.BoolVal(strings.EqualFold(node.Value, "true"))
	case node.Tag == "!!str" && (node.Style != 0 || !oldYAMLScalar.MatchString(node.Value)):
		return cty.StringVal(node.Value)
	}
	return cty.DynamicVal
}
