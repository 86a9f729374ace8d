package look

import (
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// Fields of the response to GetIdentitySchemas.
const (
	identitySchemas    = 1
	identityAttributes = 2

	identityName, identityType, identityRequired = 1, 2, 3
)

// An identity is the set of attributes by which a provider imports the objects of a type.
type identity struct{ schema *schema.Object }

// readIdentity returns nil if the type has none.
func readIdentity(schemas wire.Message, typeName string) *identity {
	for entry := range schemas.All(identitySchemas) {
		if entry.Text(wire.Key) != typeName {
			continue
		}
		fields, types := map[string]*schema.Field{}, map[string]cty.Type{}
		for attribute := range entry.Get(wire.Value).All(identityAttributes) {
			typ, err := ctyjson.UnmarshalType(attribute.Get(identityType))
			if err != nil {
				return nil
			}
			name := attribute.Text(identityName)
			fields[name], types[name] = &schema.Field{Type: typ, Required: attribute.Bool(identityRequired)}, typ
		}
		return &identity{&schema.Object{Fields: fields, Type: cty.Object(types)}}
	}
	return nil
}

// of returns the identity of a planned object, and whether its arguments give all that is required.
func (i *identity) of(planned cty.Value) (_ cty.Value, whole bool) {
	whole = true
	return i.schema.Build(func(name string, f *schema.Field) cty.Value {
		if planned.Type().HasAttribute(name) && planned.GetAttr(name).Type().Equals(f.Type) && !planned.GetAttr(name).IsNull() {
			return planned.GetAttr(name)
		}
		whole = whole && !f.Required
		return cty.NullVal(f.Type)
	}), whole
}
