package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
)

// maxPieces is the most that a public string is put together from. With more, single letters could spell a token.
const maxPieces = 8

// pieceEnd matches what stands around a string, and around an interpolation in one.
var pieceEnd = regexp.MustCompile(`"|\$\{|\}`)

// A publicText is what a sandbox stores anyway: its root module, its test files and its variables.
// The journal may store a provider's setting only if it is made of strings from there, as a region is and a token is not.
type publicText struct {
	mu      sync.Mutex
	pieces  map[string]bool
	lengths map[int]bool // of the pieces
}

func (p *publicText) read(entry *ledger.Entry) {
	text, _ := os.ReadFile(entry.VarFile()) // what cannot be read is not public
	for _, pattern := range []string{"*.tf", "*.tofu", "*.tf.json", "*.tofu.json", "*.t*test.*", "*/*.t*test.*", "*/*/*.t*test.*"} {
		names, _ := fs.Glob(os.DirFS(entry.Workdir()), pattern)
		for _, name := range names {
			data, _ := os.ReadFile(filepath.Join(entry.Workdir(), name))
			text = append(text, data...)
		}
	}
	p.add(pieceEnd.Split(string(text), -1))
}

func (p *publicText) add(pieces []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pieces == nil {
		p.pieces, p.lengths = map[string]bool{"": true}, map[int]bool{0: true}
	}
	for _, piece := range pieces {
		p.pieces[piece], p.lengths[len(piece)] = true, true
	}
}

// holds reports whether each string in a JSON value is public.
func (p *publicText) holds(value []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pieces != nil && !slices.ContainsFunc(journal.Texts(value), func(text string) bool { return !p.spells(text) })
}

// spells reports whether text is a few pieces in a row.
func (p *publicText) spells(text string) bool {
	ends := map[int]bool{0: true} // of the rows of pieces so far
	for range maxPieces {
		next := map[int]bool{}
		for start := range ends {
			for length := range p.lengths {
				if end := start + length; end <= len(text) && p.pieces[text[start:end]] {
					next[end] = true
				}
			}
		}
		if ends = next; ends[len(text)] {
			return true
		}
	}
	return false
}
