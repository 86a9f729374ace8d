package rules

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// An inputKey is the digest of all that an expression reads of a change.
type inputKey [sha256.Size]byte

// inputs returns a key that two changes share only if the expression says the same of both.
// It reports false if the expression reads a value that is unknown in part, or made up.
func (e *expression) inputs(c *tfplan.Change) (inputKey, bool) {
	text := make([]byte, 0, 256)
	for _, r := range e.reads {
		v, path, depth := r.object(c), r.path, 0
		// Unlike HCL, Walk would go on into a string that holds JSON.
		for ; depth < len(path) && (v.Kind() == tfplan.Object || v.Kind() == tfplan.List) && !v.IsMadeUp(); depth++ {
			v = v.Walk(path[depth : depth+1])
		}
		raw, err := tfplan.As[json.RawMessage](v)
		if kind := v.Kind(); kind == tfplan.Absent || kind == tfplan.Unknown {
			raw = []byte(kind.String())
		} else if err != nil {
			return inputKey{}, false
		}
		text = append(fmt.Appendf(text, "\x00%d\x00", depth), raw...)
	}
	return sha256.Sum256(text), true
}

// A memo holds the inputs that have passed a condition. Most conditions read values that many
// objects share, and evaluating one costs far more than looking it up.
type memo struct {
	mu   sync.RWMutex
	keys map[inputKey]struct{}
}

func (m *memo) has(key inputKey) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	_, found := m.keys[key]
	return found
}

func (m *memo) add(key inputKey) {
	const most = 1024
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.keys == nil || len(m.keys) == most {
		m.keys = map[inputKey]struct{}{}
	}
	m.keys[key] = struct{}{}
}
