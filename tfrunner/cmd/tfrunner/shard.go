package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// A shard is one of count equal parts of some work. Its index counts from 0, and the zero value is the whole.
type shard struct{ index, count int }

// parseShard reads text such as "2/5", the second of five parts.
func parseShard(text string) (shard, error) {
	before, after, _ := strings.Cut(text, "/")
	i, badIndex := strconv.Atoi(before)
	n, badCount := strconv.Atoi(after)
	if badIndex != nil || badCount != nil || i < 1 || i > n {
		return shard{}, errors.New("want I/N with I from 1 to N, such as 2/5")
	}
	return shard{i - 1, n}, nil
}

// pick returns the shard's share of names, sorted. It does not depend on their order.
func (s shard) pick(names []string) (picked []string) {
	for i, name := range slices.Sorted(slices.Values(names)) {
		if s.count == 0 || i%s.count == s.index {
			picked = append(picked, name)
		}
	}
	return picked
}

// pickDirs returns the shard's share of dirs. Units stay with those that they need, and the first shard has those that are skipped.
func (s shard) pickDirs(dirs []tfrepo.Dir) []tfrepo.Dir {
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
	ours := s.pick(groups)
	return slices.DeleteFunc(slices.Clone(dirs), func(d tfrepo.Dir) bool {
		_, isOurs := slices.BinarySearch(ours, leader(d.Path))
		return !isOurs && (d.Skip == "" || s.index > 0)
	})
}
