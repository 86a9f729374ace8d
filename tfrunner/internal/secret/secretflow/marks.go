package secretflow

import "github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"

// Marks holds the providers' schemas.
type Marks = schema.Listing

// ParseMarks reads the output of "providers schema -json". What cannot be read has no types.
func ParseMarks(data []byte) Marks {
	listing, _ := schema.ParseListing(data)
	return listing
}
