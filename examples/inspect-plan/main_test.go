package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHarmlessPlanPasses(t *testing.T) {
	var out strings.Builder
	require.NoError(t, inspect(&out, "testdata/move-only.json"))
	assert.Equal(t, "terraform_data.b: move (moved from terraform_data.a)\n0 to add, 0 to change, 0 to destroy, 1 to move\n", out.String())
}

func TestIndexShiftIsRefused(t *testing.T) {
	var out strings.Builder
	err := inspect(&out, "testdata/shift.json")
	assert.Contains(t, out.String(), `    triggers_replace: "green" -> "blue" (forces replacement)`)
	assert.ErrorContains(t, err, "terraform_data.pool[2]: delete, want no destroy")
	assert.ErrorContains(t, err, `to   = terraform_data.pool["blue"]`)
}
