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

// PickDirs returns the shard's share of dirs. Units stay with those that they need, and the first shard has those that are skipped.
func (s Shard) PickDirs(dirs []Dir) []Dir {
	leaders := map[string]string{} // for each directory another of its group, and so on to the first by name
	leader := func(path string) string {
		for leaders[path] != "" {
			path = leaders[path]
		}
		return path
	}
	for _, d := range dirs {
		for _, needed := range d.Needs {
			if a, b := leader(d.Path), leader(needed); a != b {
				leaders[max(a, b)] = min(a, b)
			}
		}
	}
	var groups []string
	for _, d := range dirs {
		if d.Skip == "" && leaders[d.Path] == "" {
			groups = append(groups, d.Path)
		}
	}
	ours := s.Pick(groups)
	return slices.DeleteFunc(slices.Clone(dirs), func(d Dir) bool {
		_, isOurs := slices.BinarySearch(ours, leader(d.Path))
		return !isOurs && (d.Skip == "" || s.Index > 0)
	})
}
