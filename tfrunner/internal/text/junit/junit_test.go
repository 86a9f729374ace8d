package junit

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWrite(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	require.NoError(t, Write(&out, "all", []Suite{
		{Name: "empty"},
		{Name: "a<b", Cases: []Case{
			{Name: "passes", Time: 1500 * time.Millisecond, File: "a.tftest.hcl", Line: 3},
			{Name: "fails", Status: Failed, Message: "got \x1b\nwant ]]>", Time: time.Second},
		}},
		{Name: "slow", Time: time.Minute, Cases: []Case{
			{Name: "breaks", Status: Errored, Message: "no provider"},
			{Name: "waits", Status: Skipped, Message: "later"},
		}},
	}))
	assert.Equal(t, `<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="all" tests="4" failures="1" errors="1" time="62.500">
  <testsuite name="a&lt;b" tests="2" failures="1" errors="0" time="2.500" skipped="0">
    <testcase name="passes" classname="a&lt;b" file="a.tftest.hcl" line="3" time="1.500"></testcase>
    <testcase name="fails" classname="a&lt;b" time="1.000">
      <failure message="got \x1b">got \x1b&#xA;want ]]&gt;</failure>
    </testcase>
  </testsuite>
  <testsuite name="slow" tests="2" failures="0" errors="1" time="60.000" skipped="1">
    <testcase name="breaks" classname="slow">
      <error message="no provider">no provider</error>
    </testcase>
    <testcase name="waits" classname="slow">
      <skipped message="later">later</skipped>
    </testcase>
  </testsuite>
</testsuites>
`, out.String())
}

func TestThereIsAlwaysACase(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	require.NoError(t, Write(&out, "all", []Suite{{Name: "empty"}}))
	assert.Contains(t, out.String(), `<testcase name="no tests" classname="all">`)
}
