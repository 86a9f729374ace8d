package suggest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHint(t *testing.T) {
	known := []string{"tier", "size", "region_name", "region_names", "a"}
	for name, want := range map[string]string{
		"teir":         `; did you mean "tier"?`,
		"TIER":         `; did you mean "tier"?`,
		"regionname":   `; did you mean "region_name"?`,
		"region_namez": `; did you mean "region_name" or "region_names"?`,
		"region":       `; did you mean "region_name" or "region_names"?`,
		"b":            "",
		"unrelated":    "",
	} {
		assert.Equal(t, want, Hint(name, known), name)
	}
}
