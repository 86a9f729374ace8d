package journal

import (
	"encoding/json"
	"slices"
)

// A NoteKind says what a person must look into.
type NoteKind string

// The kinds of note.
const (
	Orphan             NoteKind = "orphan"              // an object may exist that nothing knows
	ProvisionerSkipped NoteKind = "provisioner skipped" // an object was deleted without its destroy-time provisioner
)

// A Note is something that no teardown can put right. It is reported once.
type Note struct {
	Kind    NoteKind `json:"kind"`
	Address string   `json:"address"`
	ID      string   `json:"id,omitempty"`
	Type    string   `json:"type,omitempty"` // of a create that was cut off; the note lapses once all those are found
}

// Note adds a note, unless the journal has it.
func (j *Journal) Note(n Note) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Contains(j.notes, n) {
		j.notes = append(j.notes, n)
		_ = j.write(noteLine(n)) // it is reported from memory
	}
}

// Notes returns the notes, oldest first.
func (j *Journal) Notes() []Note {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.notes)
}

func noteLine(n Note) []byte {
	data, _ := json.Marshal(line{Note: &n}) // strings cannot fail
	return append(data, '\n')
}
