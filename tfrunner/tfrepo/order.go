package tfrepo

import (
	"slices"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner"
)

// A Turn is the work on one directory within [Each]. Its Skip is set if one that it needs was not applied.
type Turn struct {
	Dir

	slots      chan struct{}
	needs      []*Turn
	isNeeded   bool
	dependents sync.WaitGroup
	runner     *tfrunner.Runner
	decided    chan struct{} // closed once runner is set, or never will be
}

// Each calls work for each of dirs that is not skipped, for at most parallel at once, and returns when all have.
// A unit's turn comes when those that it needs have called [Turn.Lend], or have returned.
func Each(dirs []Dir, parallel int, work func(*Turn)) {
	slots, byPath := make(chan struct{}, max(parallel, 1)), map[string]*Turn{}
	var turns []*Turn
	for _, d := range dirs {
		if d.Skip == "" {
			byPath[d.Path] = &Turn{Dir: d, slots: slots, decided: make(chan struct{})}
			turns = append(turns, byPath[d.Path])
		}
	}
	for _, t := range turns {
		for _, path := range t.Needs {
			if needed := byPath[path]; needed != nil {
				t.needs = append(t.needs, needed)
				needed.isNeeded = true
				needed.dependents.Add(1)
			}
		}
	}
	var all sync.WaitGroup
	for _, t := range turns {
		if len(t.needs) == 0 { // so that these start in their order
			slots <- struct{}{}
		}
		all.Go(func() { t.take(work) })
	}
	all.Wait()
}

func (t *Turn) take(work func(*Turn)) {
	for _, needed := range t.needs {
		defer needed.dependents.Done()
		if <-needed.decided; needed.runner == nil {
			t.Skip = "needs " + needed.Path + ", which was not applied"
		}
	}
	if len(t.needs) > 0 {
		t.slots <- struct{}{}
	}
	defer func() {
		if <-t.slots; t.runner == nil {
			close(t.decided)
		}
	}()
	work(t)
}

// Config returns cfg for a sandbox of the directory, which gets the outputs of those that it needs.
func (t *Turn) Config(cfg tfrunner.Config) tfrunner.Config {
	cfg = t.Dir.Config(cfg)
	for _, needed := range t.needs {
		cfg.Needs = append(slices.Clip(cfg.Needs), needed.runner)
	}
	return cfg
}

// Lend offers an applied sandbox to the units that need this one, and waits until their work has returned.
// So a sandbox that is closed afterward is destroyed after theirs. Call it at most once.
func (t *Turn) Lend(r *tfrunner.Runner) {
	t.runner = r
	close(t.decided)
	if t.isNeeded {
		<-t.slots
		t.dependents.Wait()
		t.slots <- struct{}{}
	}
}
