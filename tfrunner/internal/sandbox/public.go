package sandbox

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
)

// A publicText is what a sandbox stores anyway: its root module, its test files and its variables.
// The journal may store a provider's setting only if it stands there, as a region does and a token does not.
type publicText struct{ text atomic.Pointer[[]byte] }

func (p *publicText) read(entry *ledger.Entry) {
	text, _ := os.ReadFile(entry.VarFile()) // what cannot be read is not public
	for _, pattern := range []string{"*.tf", "*.tofu", "*.tf.json", "*.tofu.json", "*.t*test.hcl", "*/*.t*test.hcl"} {
		names, _ := fs.Glob(os.DirFS(entry.Workdir()), pattern)
		for _, name := range names {
			data, _ := os.ReadFile(filepath.Join(entry.Workdir(), name))
			text = append(text, data...)
		}
	}
	p.text.Store(&text)
}

// holds reports whether each string in a JSON value stands in the text, between quotes.
func (p *publicText) holds(value []byte) bool {
	var decoded any
	text := p.text.Load()
	return text != nil && json.Unmarshal(value, &decoded) == nil && quotedIn(*text, decoded)
}

func quotedIn(text []byte, value any) bool {
	switch v := value.(type) {
	case string:
		return bytes.Contains(text, []byte(`"`+v+`"`))
	case []any:
		for _, element := range v {
			if !quotedIn(text, element) {
				return false
			}
		}
	case map[string]any:
		for _, member := range v {
			if !quotedIn(text, member) {
				return false
			}
		}
	}
	return true
}
