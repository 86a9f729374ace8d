package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

// TestDemoPicture keeps the README's picture true. TFRUNNER_TEST_UPDATE=1 draws it again.
func TestDemoPicture(t *testing.T) {
	t.Parallel()
	const path = "../../../docs/demo-graph.svg"
	cloud := demoCloud()
	t.Cleanup(cloud.Close)
	cfg, err := demoConfig(t.TempDir(), cloud)
	require.NoError(t, err)

	var picture strings.Builder
	require.NoError(t, demoReport(tftest.New(t, cfg).Plan()).WriteGraph(&picture, report.SVG))
	if os.Getenv("TFRUNNER_TEST_UPDATE") == "1" {
		require.NoError(t, os.WriteFile(path, []byte(picture.String()), 0o644))
	}
	committed, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(committed), picture.String())
}
