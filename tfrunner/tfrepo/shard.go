package tfrepo

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A Shard is one of Count equal parts of some work. Index counts from 0, and the zero value is the whole.
type Shard struct{ Index, Count int }

// ParseShard reads text such as "2/5", the second of five parts.
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	i, badIndex := strconv.Atoi(before)
	n, badCount := strconv.Atoi(after)
	if badIndex != nil || badCount != nil || i < 1 || i > n {
		return Shard{}, errors.New("want I/N with I from 1 to N, such as 2/5")
	}
	return Shard{i - 1, n}, nil
}

// Pick returns the shard's share of names, sorted. It does not depend on their order.
func (s Shard) Pick(names []string) (picked []string) {
	for i, name := range slices.Sorted(slices.Values(names)) {
		if s.Count == 0 || i%s.Count == s.Index {
			picked = append(picked, name)
		}
	}
	return picked
}
