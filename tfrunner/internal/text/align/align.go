// Package align finds what two sequences have in common, and so where they differ.
package align

import "slices"

// An Edit says that before[Before.Start:Before.End] became after[After.Start:After.End].
// One of the two ranges may be empty.
type Edit struct{ Before, After Range }

// A Range is a run of indexes. End is not part of it.
type Range struct{ Start, End int }

// Len returns the number of indexes in r.
func (r Range) Len() int { return r.End - r.Start }

// maxSteps bounds one search, and with it the time spent on each element.
const maxSteps = 256

// Edits returns the edits that turn before into after, in order. Everything between them is equal.
//
// They touch as few elements as possible, unless more than 256 elements that occur on both
// sides must be touched. The time taken is linear in the length either way.
func Edits(before, after []string) []Edit {
	// Most changes leave both ends alone, and those need no search.
	start := 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for start < min(len(before), len(after)) && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	a, b := sharedWith(before[start:], after[start:]), sharedWith(after[start:], before[start:])

	var edits []Edit
	next := point{start, start} // the first indexes that no edit or match covers
	editUpTo := func(p point) {
		if p != next {
			edits = append(edits, Edit{Range{next.x, p.x}, Range{next.y, p.y}})
		}
		next = point{p.x + 1, p.y + 1}
	}
	for len(a) > 0 && len(b) > 0 {
		matches, end := search(a, b)
		for _, m := range matches {
			editUpTo(point{start + a[m.x].index, start + b[m.y].index})
		}
		a, b = a[end.x:], b[end.y:]
	}
	editUpTo(point{len(before), len(after)})
	return edits
}

// A point is an index into each of the two sequences.
type point struct{ x, y int }

type element struct {
	text  string
	index int
}

// sharedWith returns the elements of own that other has too. No others can match, and without
// them a long insertion costs the search nothing.
func sharedWith(own, other []string) []element {
	has := make(map[string]bool, len(other))
	for _, text := range other {
		has[text] = true
	}
	shared := make([]element, 0, len(own))
	for i, text := range own {
		if has[text] {
			shared = append(shared, element{text, i})
		}
	}
	return shared
}

// A path is a way into both sequences: one insertion or removal after its parent, then a run of matches.
type path struct {
	parent  *path
	end     point
	matches int
}

// search is Myers's greedy algorithm. It returns the matches on the path that gets
// furthest in maxSteps insertions and removals, and where that path ends.
func search(a, b []element) ([]point, point) {
	extend := func(parent *path, p point) path {
		n := 0
		for p.x+n < len(a) && p.y+n < len(b) && a[p.x+n].text == b[p.y+n].text {
			n++
		}
		return path{parent, point{p.x + n, p.y + n}, n}
	}
	paths := []path{extend(nil, point{})} // the furthest on each diagonal, by the number of removals
	best := &paths[0]
	for step := 1; step <= maxSteps && best.end != (point{len(a), len(b)}); step++ {
		longer := make([]path, step+1)
		for i := range longer {
			if i == 0 || i < step && paths[i].end.x > paths[i-1].end.x {
				longer[i] = extend(&paths[i], point{paths[i].end.x, paths[i].end.y + 1})
			} else {
				longer[i] = extend(&paths[i-1], point{paths[i-1].end.x + 1, paths[i-1].end.y})
			}
			if end := longer[i].end; end.x <= len(a) && end.y <= len(b) && end.x+end.y > best.end.x+best.end.y {
				best = &longer[i]
			}
		}
		paths = longer
	}

	var matches []point
	for p := best; p != nil; p = p.parent {
		for n := 1; n <= p.matches; n++ {
			matches = append(matches, point{p.end.x - n, p.end.y - n})
		}
	}
	slices.Reverse(matches)
	return matches, best.end
}
