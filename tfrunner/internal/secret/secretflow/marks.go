package secretflow

import (
	"encoding/json"

	tfjson "github.com/hashicorp/terraform-json"
)

// Marks lists the attributes that hold anything sensitive, by "resource.TYPE" or "data.TYPE".
type Marks map[string][]string

// ParseMarks reads the output of "providers schema -json". What cannot be read has no types.
func ParseMarks(data []byte) Marks {
	var schemas tfjson.ProviderSchemas
	if json.Unmarshal(data, &schemas) != nil {
		return nil
	}
	marks := Marks{}
	for _, provider := range schemas.Schemas {
		for kind, types := range map[string]map[string]*tfjson.Schema{"resource": provider.ResourceSchemas, "data": provider.DataSourceSchemas} {
			for typ, schema := range types {
				marks[kind+"."+typ] = sensitiveNames(schema.Block.Attributes, schema.Block.NestedBlocks)
			}
		}
	}
	return marks
}

func sensitiveNames(attributes map[string]*tfjson.SchemaAttribute, blocks map[string]*tfjson.SchemaBlockType) (names []string) {
	for name, a := range attributes {
		if a.Sensitive || a.AttributeNestedType != nil && sensitiveNames(a.AttributeNestedType.Attributes, nil) != nil {
			names = append(names, name)
		}
	}
	for name, b := range blocks {
		if sensitiveNames(b.Block.Attributes, b.Block.NestedBlocks) != nil {
			names = append(names, name)
		}
	}
	return names
}
