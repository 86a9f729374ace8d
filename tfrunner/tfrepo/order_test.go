package tfrepo_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

var diamond = []tfrepo.Dir{
	{Path: "app", Needs: []string{"db", "queue"}}, {Path: "broken"}, {Path: "db", Needs: []string{"net"}}, {Path: "late", Needs: []string{"broken", "net"}},
	{Path: "net"}, {Path: "queue", Needs: []string{"net"}}, {Path: "skipped", Skip: "why"}, {Path: "solo"},
}

func TestEachKeepsTheOrderOfDependencies(t *testing.T) {
	t.Parallel()
	for _, parallel := range []int{1, 3} {
		var mu sync.Mutex
		var log []string
		note := func(text string) {
			mu.Lock()
			defer mu.Unlock()
			log = append(log, text)
		}
		tfrepo.Each(diamond, parallel, func(turn *tfrepo.Turn) {
			if turn.Skip != "" || turn.Path == "broken" {
				note(turn.Path + ": " + turn.Skip)
				return
			}
			assert.Len(t, turn.Config(tfrunner.Config{}).Needs, len(turn.Needs))
			note("+" + turn.Path)
			turn.Lend(&tfrunner.Runner{})
			note("-" + turn.Path)
		})
		assert.Len(t, log, 12)
		assert.Contains(t, log, "late: needs broken, which was not applied")
		for _, middle := range []string{"db", "queue"} {
			want := []string{"+net", "+" + middle, "+app", "-app", "-" + middle, "-net"}
			assert.Equal(t, want, slices.DeleteFunc(slices.Clone(log), func(text string) bool { return !slices.Contains(want, text) }))
		}
	}
}
