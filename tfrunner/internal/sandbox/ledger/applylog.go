package ledger

import (
	"bytes"
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// ApplyLog returns the file to which an apply writes its output. It exists until that apply is accounted for.
func (e *Entry) ApplyLog() string { return e.path("apply.log") }

// A Begun is a create that an apply began.
type Begun struct {
	Address, Type, ID string
	Complete          bool
}

// Unrecorded returns the creates in an apply's output that state does not account for, by address.
func Unrecorded(log []byte, state statefile.State) []Begun {
	creates := map[string]Begun{} // the last word on each
	for line := range bytes.Lines(log) {
		m := engine.ParseMessage(line)
		if r := m.Hook.Resource; m.Hook.Action == "create" && (m.Type == engine.ApplyStart || m.Type == engine.ApplyComplete) {
			creates[r.Addr] = Begun{Address: r.Addr, Type: r.Type, ID: m.Hook.ID, Complete: m.Type == engine.ApplyComplete}
		}
	}
	for _, o := range state.Objects() {
		// The object at a create's address may be the one that it was to replace.
		c := creates[o.Address]
		if o.Tainted || c.Complete && (c.ID == o.ID || c.ID == "" || o.ID == "") {
			delete(creates, o.Address)
		}
	}
	var unrecorded []Begun
	for _, address := range slices.Sorted(maps.Keys(creates)) {
		unrecorded = append(unrecorded, creates[address])
	}
	return unrecorded
}
