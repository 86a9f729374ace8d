package layout

import (
	"iter"
	"slices"
)

// A skyline holds a level for each column of a span, and levels only rise. It is a segment
// tree, so an edge that crosses thousands of columns costs little more than a short one.
type skyline struct {
	first, columns int
	all, some      []int // by node of the tree: the level that all of its columns reach, and that one does
}

func newSkyline(s span, level int) skyline {
	columns := s.last - s.first + 1
	return skyline{s.first, columns, slices.Repeat([]int{level}, 2*columns), slices.Repeat([]int{level}, 2*columns)}
}

func (k skyline) raise(s span, level int) {
	for node, whole := range k.nodes(s) {
		k.some[node] = max(k.some[node], level)
		if whole {
			k.all[node] = max(k.all[node], level)
		}
	}
}

func (k skyline) highest(s span) int {
	level := k.all[0]
	for node, whole := range k.nodes(s) {
		if whole {
			level = max(level, k.some[node])
		} else {
			level = max(level, k.all[node])
		}
	}
	return level
}

// nodes yields the nodes that make up s as whole, and then those above its two ends.
func (k skyline) nodes(s span) iter.Seq2[int, bool] {
	left, right := s.first-k.first+k.columns, s.last-k.first+k.columns
	return func(yield func(int, bool) bool) {
		for l, r := left, right+1; l < r; l, r = (l+1)/2, r/2 {
			if l%2 == 1 && !yield(l, true) || r%2 == 1 && !yield(r-1, true) {
				return
			}
		}
		for _, node := range [...]int{left, right} {
			for node /= 2; node > 0; node /= 2 {
				if !yield(node, false) {
					return
				}
			}
		}
	}
}
