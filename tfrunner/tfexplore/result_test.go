package tfexplore

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestACrowdOfFindingsIsOne(t *testing.T) {
	t.Parallel()
	at := func(line int, summary string, vars tfvars.Values) Finding {
		return Finding{File: "main.tf", Line: line, Summary: summary, Vars: vars}
	}
	pair := []Finding{at(1, "Invalid index", tfvars.Values{"on": true, "a": 1}), at(2, "Invalid index", tfvars.Values{"on": true})}
	assert.Equal(t, pair, gather(slices.Clone(pair)))

	other := at(3, "Null condition", tfvars.Values{"on": true})
	joined := pair[1]
	joined.Also = []string{"main.tf:1", "main.tf:4"}
	assert.Equal(t, []Finding{joined, other}, gather(append(pair, other, at(4, "Invalid index", tfvars.Values{"on": true, "b": 1}))))

	off := []Finding{at(1, "Invalid index", tfvars.Values{"on": false, "a": 1}), at(2, "Invalid index", tfvars.Values{"on": false})}
	joined = off[1]
	joined.Also = []string{"main.tf:1"}
	assert.Equal(t, []Finding{joined}, gather(off))
}
