package tfrunner

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDiagnosticOnOneLine(t *testing.T) {
	d := Diagnostic{File: "main.tf", Line: 3, Summary: "Deprecated value used"}
	assert.Equal(t, "main.tf:3: Deprecated value used", d.line())
	d.Detail = "name is deprecated.\n\nUse region instead."
	assert.Equal(t, "main.tf:3: Deprecated value used: name is deprecated. Use region instead.", d.line())
}
