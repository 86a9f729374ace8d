// Package cover records what plans, applies and checks exercise of a module. Package tfcover reports it.
package cover

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"
)

// The measures, as package tfcover describes them.
const (
	Planned     = "planned"
	Applied     = "applied"
	Checked     = "checked"
	Dynamic     = "dynamic"
	Variables   = "variables"
	Validations = "validations"
)

// An Item is one part of a module, under one measure.
type Item struct {
	Measure string `json:"measure"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Name    string `json:"name"`
	Hits    int    `json:"-"`
}

// A Module is the items of one directory, as its files were at one time.
type Module struct {
	Dir    string            `json:"dir"` // relative if it is in an fs.FS
	Digest string            `json:"digest"`
	Files  map[string]string `json:"files"` // the text of each, without its secrets
	Items  []Item            `json:"items"`

	// Exact says that the providers' schemas told the secrets in Files from the rest. Without them more is masked.
	Exact bool `json:"exact,omitempty"`
}

// A Survivor is a change to a module that its suite did not notice.
type Survivor struct {
	File   string
	Line   int
	Change string
}

// key tells modules apart. Different file systems may have a module at the same path.
func (m *Module) key() string {
	if filepath.IsAbs(m.Dir) {
		return m.Dir
	}
	return m.Dir + " " + m.Digest
}

// A Profile adds up hits. The zero value is empty. It is safe for concurrent use.
type Profile struct {
	mu      sync.Mutex
	modules map[string]*Module // by key

	survivors []Survivor
	muted     bool
}

func (p *Profile) self() *Profile { return p }

// In returns the profile that is embedded in outer, or nil if outer is.
// Profile has no exported methods, so that embedding it adds nothing to the public API.
func In[T any, P interface {
	*T
	self() *Profile
}](outer P) *Profile {
	if outer == nil {
		return nil
	}
	return outer.self()
}

// Mute makes the runners that have the new profile p record nothing, not even in TFRUNNER_COVER.
func Mute(p *Profile) { p.muted = true }

// AddSurvivor adds s to p, unless p is nil.
func AddSurvivor(p *Profile, s Survivor) {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.survivors = append(p.survivors, s)
	}
}

// add makes m known, and counts a hit for each of the given items. What was known of another version is dropped.
func (p *Profile) add(m *Module, hits []int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.modules == nil {
		p.modules = map[string]*Module{}
	}
	own := p.modules[m.key()]
	if own == nil || own.Digest != m.Digest {
		own = m.clone()
		p.modules[m.key()] = own
	}
	if m.Exact {
		own.Files, own.Exact = m.Files, true
	}
	for _, i := range hits {
		own.Items[i].Hits++
	}
}

func (m *Module) clone() *Module {
	return &Module{m.Dir, m.Digest, m.Files, slices.Clone(m.Items), m.Exact}
}

// Snapshot returns a copy of each module of p with its hits so far, and of the survivors.
func Snapshot(p *Profile) (all []*Module, survivors []Survivor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(p.modules)) {
		all = append(all, p.modules[key].clone())
	}
	return all, slices.Clone(p.survivors)
}
