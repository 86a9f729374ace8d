package vars

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
)

// Share returns the sources for use with many modules, each of which takes the variables that it declares
// and passes over the rest. Once all are resolved, unused returns an [*Error] for the variables that none declared.
func Share(sources ...Source) (shared []Source, unused func() error) {
	use := &sharedUse{offered: map[string]Origin{}, declared: map[string]bool{}}
	for _, s := range sources {
		if _, isEnv := s.(Env); !isEnv && s != nil {
			s = sharedSource{snapshot(s), use}
		}
		shared = append(shared, s)
	}
	return shared, use.unused
}

type sharedSource struct {
	Source
	use *sharedUse
}

type sharedUse struct {
	mu       sync.Mutex
	offered  map[string]Origin
	declared map[string]bool
}

// Format prints as the source within does.
func (s sharedSource) Format(f fmt.State, _ rune) { fmt.Fprint(f, s.Source) }

func (s sharedSource) addTo(r *resolver, position int) {
	s.Source.addTo(r, position)

	s.use.mu.Lock()
	defer s.use.mu.Unlock()
	for _, name := range r.names {
		s.use.declared[name] = true
	}
	for name, settings := range r.settings {
		last := len(settings) - 1
		if r.declared[name] == nil && last >= 0 && settings[last].origin.Position == position {
			s.use.offered[name], r.settings[name] = settings[last].origin, settings[:last]
		}
	}
}

func (u *sharedUse) unused() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	var problems []Problem
	for _, name := range slices.Sorted(maps.Keys(u.offered)) {
		if u.declared[name] {
			continue
		}
		detail := "none of the modules declares it"
		if len(problems) < maxShown {
			detail += suggest.Hint(name, slices.Sorted(maps.Keys(u.declared)))
		}
		problems = append(problems, Problem{Variable: name, Origin: u.offered[name], Summary: "Value for undeclared variable", Detail: detail})
	}
	if problems == nil {
		return nil
	}
	return &Error{Problems: problems}
}
