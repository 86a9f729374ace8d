package tfgraph

import "slices"

// depth says whether a walk goes on past the blocks that it reaches.
type depth bool

const (
	direct     depth = false
	transitive depth = true
)

// A walk is the outcome of a breadth-first search. It costs only as much as it visits.
type walk struct {
	starts   []vertex          // ascending
	reached  []vertex          // over at least one link, nearest first
	followed []vertex          // those whose links were taken
	previous map[vertex]vertex // of each vertex reached
}

func (g *Graph) walk(along links, starts []vertex, d depth) walk {
	w := walk{starts: starts, followed: slices.Clone(starts), previous: map[vertex]vertex{}}
	for i := 0; i < len(w.followed); i++ {
		for _, next := range along[w.followed[i]] {
			if _, seen := w.previous[next]; seen {
				continue
			}
			w.previous[next] = w.followed[i]
			w.reached = append(w.reached, next)
			if d == transitive || !g.isBlock(next) {
				w.followed = append(w.followed, next)
			}
		}
	}
	return w
}

// routeTo returns the vertices from a start to end, both included.
func (w walk) routeTo(end vertex) []vertex {
	route := []vertex{end}
	for isStart := false; !isStart; {
		end = w.previous[end]
		route = append(route, end)
		_, isStart = slices.BinarySearch(w.starts, end)
	}
	slices.Reverse(route)
	return route
}
