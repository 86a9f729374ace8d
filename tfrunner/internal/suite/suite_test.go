package suite_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
)

func TestSchedule(t *testing.T) {
	t.Parallel()
	var files []*source.TestFile
	for i, runs := range []int{1, 9, 3, 4, 2} {
		files = append(files, &source.TestFile{Name: string(rune('a' + i)), Runs: make([]source.Run, runs)})
	}
	schedule := func(limit int) string {
		var names []string
		for _, command := range suite.Schedule(files, limit) {
			names = append(names, "")
			for _, f := range command {
				names[len(names)-1] += f.Name
			}
		}
		return fmt.Sprint(names)
	}
	assert.Equal(t, "[abcde]", schedule(1))
	assert.Equal(t, "[ab cde]", schedule(2))
	assert.Equal(t, "[b d c e a]", schedule(9))
}
