// Package recorded gives tests the plans and states that real engines made from
// the scenarios in tfplan/testdata. TestRecordPlans in test/ makes them again.
package recorded

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Engines are the directories of recordings, as a package beside tfplan finds them.
var Engines = []string{
	"../tfplan/testdata/terraform-1.5.7",
	"../tfplan/testdata/terraform-1.15.5",
	"../tfplan/testdata/opentofu-1.11.5",
}

// Files runs test on the named file of each engine that has one.
func Files(t *testing.T, name string, test func(t *testing.T, data []byte)) {
	t.Helper()
	found := false
	for _, dir := range Engines {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if os.IsNotExist(err) {
			continue
		}
		require.NoError(t, err)
		found = true
		t.Run(filepath.Base(dir)+"/"+name, func(t *testing.T) { test(t, data) })
	}
	require.True(t, found, "no engine recorded %s", name)
}

// Plans runs test on the named plan of each engine that has one. A name that
// ends in "state" is parsed as a state.
func Plans(t *testing.T, name string, test func(t *testing.T, p *tfplan.Plan)) {
	t.Helper()
	parse := tfplan.Parse
	if strings.HasSuffix(name, "state") {
		parse = tfplan.ParseState
	}
	Files(t, name+".json", func(t *testing.T, data []byte) {
		p, err := parse(data)
		require.NoError(t, err)
		test(t, p)
	})
}
