package schema

import (
	"encoding/json"
	"fmt"

	tfjson "github.com/hashicorp/terraform-json"
)

// A Listing holds the schemas that the engine lists for a configuration, by "resource.TYPE", "data.TYPE" or "ephemeral.TYPE".
type Listing map[string]*tfjson.SchemaBlock

// ListingArgs are those of the command that prints a listing.
func ListingArgs() []string { return []string{"providers", "schema", "-json"} }

// ParseListing reads what that command prints.
func ParseListing(data []byte) (Listing, error) {
	var printed tfjson.ProviderSchemas
	if err := json.Unmarshal(data, &printed); err != nil {
		return nil, fmt.Errorf("read the providers' schemas: %w", err)
	}
	l := Listing{}
	for _, p := range printed.Schemas {
		for mode, types := range map[string]map[string]*tfjson.Schema{
			"resource": p.ResourceSchemas, "data": p.DataSourceSchemas, "ephemeral": p.EphemeralResourceSchemas,
		} {
			for name, s := range types {
				l[mode+"."+name] = s.Block
			}
		}
	}
	return l, nil
}
