package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

func TestShardsDivideTheWork(t *testing.T) {
	t.Parallel()
	names := []string{"c", "a", "b"}
	assert.Equal(t, []string{"a", "b", "c"}, shard{}.pick(names))
	for text, want := range map[string][]string{"1/2": {"a", "c"}, "2/2": {"b"}, "4/4": nil} {
		s, err := parseShard(text)
		require.NoError(t, err)
		assert.Equal(t, want, s.pick(names))
	}
	for _, text := range []string{"", "1", "0/2", "3/2"} {
		_, err := parseShard(text)
		require.Error(t, err, text)
	}
}

func TestAShardKeepsUnitsWithThoseTheyNeed(t *testing.T) {
	t.Parallel()
	dirs := []tfrepo.Dir{
		{Path: "app", Needs: []string{"db", "queue"}}, {Path: "broken"}, {Path: "db", Needs: []string{"net"}}, {Path: "late", Needs: []string{"broken", "net"}},
		{Path: "net"}, {Path: "queue", Needs: []string{"net"}}, {Path: "skipped", Skip: "why"}, {Path: "solo"},
	}
	assert.Equal(t, dirs[:7], shard{index: 0, count: 2}.pickDirs(dirs))
	assert.Equal(t, dirs[7:], shard{index: 1, count: 2}.pickDirs(dirs))
}
