package varcheck

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

func TestARuleTakesAllThatItRefersTo(t *testing.T) {
	m, err := source.Load(testenv.Files(t, map[string]string{"main.tf": `
variable "a" {
  validation { condition = local.limit > var.a }
}
variable "max" {}
variable "unrelated" {}
variable "b" {
  validation { condition = contains(resource.r.known.names, var.b) }
}`,
		"more.tf.json": `{"locals": {"limit": "${var.max + length(core::file(\"${path.module}/a\"))}"}}`,
	}), false)
	require.NoError(t, err)
	rules := rulesOf(m)
	require.Len(t, rules, 2)

	a := rules[0]
	assert.Equal(t, []string{"a", "max"}, a.variables)
	assert.True(t, a.readsFiles)
	assert.Empty(t, a.needs)
	assert.Contains(t, a.files["local.limit.tf.json"], "${path.root  }/a")
	assert.True(t, strings.HasPrefix(a.files["main.tf"], "\nvariable \"a\""), "a variable keeps its line")
	assert.NotContains(t, a.files["main.tf"], "unrelated")
	assert.Equal(t, "r.known", rules[1].needs)
}
