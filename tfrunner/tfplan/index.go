package tfplan

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// lazyIndex lists a plan's objects under the parts of their addresses, before and after a move.
// It is built once a plan has been searched often.
type lazyIndex struct {
	searches atomic.Int64
	once     sync.Once
	byType   map[string][]*Change
	byName   map[[2]string][]*Change // by type and name
	byKey    map[tfaddr.Key][]*Change

	onceByBlock sync.Once
	byBlock     map[tfaddr.Address][]*Change
}

// remaining returns the instances of a block that are there after apply.
func (c *content) remaining(block tfaddr.Address) []*Change {
	x := &c.index
	x.onceByBlock.Do(func() {
		x.byBlock = map[tfaddr.Address][]*Change{}
		for _, change := range c.resources {
			if change.Remains() {
				listOnce(x.byBlock, change.Address.Block(), change)
			}
		}
	})
	return x.byBlock[block]
}

// candidates returns objects among which are all that pattern matches. They are
// few enough that a check for each instance of a large plan stays linear.
func (c *content) candidates(pattern tfaddr.Pattern) []*Change {
	const few = 32 // the index costs as much as that many scans
	x, candidates := &c.index, c.resources
	if len(candidates) <= few || x.searches.Add(1) <= few {
		return candidates
	}
	x.once.Do(func() { x.build(c.resources) })
	if r, exact := pattern.Resource(); exact {
		candidates = x.byName[[2]string{r.Type, r.Name}]
	} else if r.Type != "" && !strings.Contains(r.Type, "*") {
		candidates = x.byType[r.Type]
	}
	for _, key := range pattern.Keys() {
		if len(x.byKey[key]) < len(candidates) {
			candidates = x.byKey[key]
		}
	}
	return candidates
}

func (x *lazyIndex) build(resources []*Change) {
	x.byType, x.byName, x.byKey = map[string][]*Change{}, map[[2]string][]*Change{}, map[tfaddr.Key][]*Change{}
	for _, c := range resources {
		for _, a := range []tfaddr.Address{c.Address, c.PreviousAddress} {
			if a.IsZero() {
				continue
			}
			listOnce(x.byType, a.Type, c)
			listOnce(x.byName, [2]string{a.Type, a.Name}, c)
			for _, key := range slices.DeleteFunc(keysOf(a), tfaddr.Key.IsZero) {
				listOnce(x.byKey, key, c)
			}
		}
	}
}

// listOnce appends c to a list, unless it has just been appended.
func listOnce[K comparable](lists map[K][]*Change, key K, c *Change) {
	if list := lists[key]; len(list) == 0 || list[len(list)-1] != c {
		lists[key] = append(list, c)
	}
}
