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
	Files  map[string]string `json:"files"` // the text of each, without the defaults of sensitive variables
	Items  []Item            `json:"items"`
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
	for _, i := range hits {
		own.Items[i].Hits++
	}
}

func (m *Module) clone() *Module { return &Module{m.Dir, m.Digest, m.Files, slices.Clone(m.Items)} }

// Modules returns a copy of each module, with its hits so far.
func (p *Profile) Modules() (all []*Module) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(p.modules)) {
		all = append(all, p.modules[key].clone())
	}
	return all
}
