package mockset

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A Usage tells which mocks and stubs have been used, by one module or by many. It is safe for concurrent use.
type Usage struct {
	mu    sync.Mutex
	items map[string]item // by the start of the message about it
}

type item struct {
	used bool
	why  string // if it is not the usual reason
	hint string
}

// NewUsage returns one that knows of nothing.
func NewUsage() *Usage { return &Usage{items: map[string]item{}} }

func (u *Usage) note(what string, i item) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if earlier := u.items[what]; !earlier.used && (earlier.hint == "" || i.used) {
		u.items[what] = i
	}
}

// Unused returns an error for each thing that was never used, with the given reason.
func (u *Usage) Unused(why string) (err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, what := range slices.Sorted(maps.Keys(u.items)) {
		switch i := u.items[what]; {
		case i.used:
		case i.why != "":
			err = errors.Join(err, fmt.Errorf("%s: %s", what, i.why))
		default:
			err = errors.Join(err, fmt.Errorf("%s: %s%s", what, why, i.hint))
		}
	}
	return err
}
