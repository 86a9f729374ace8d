package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

const (
	// reservation is the longest that one create holds up another of the same name. By then a look finds its object.
	reservation = 15 * time.Second
	reservePoll = 20 * time.Millisecond
)

// Neighbours are the other sandboxes in the ledger, which may be about to make an object of the same name as this one.
type neighbours struct {
	own *ledger.Entry
	env map[string]string

	accounts sync.Map // by provider: what in the environment chooses its account
	held     sync.Map // the paths of this sandbox's reservations
}

// Reserve keeps two sandboxes from both finding a name free. It holds a file, which lapses if its process is killed.
// If there can be no such file, the look goes ahead without.
func (n *neighbours) Reserve(provider, name string) (release func()) {
	scope, known := n.accounts.Load(provider)
	if !known {
		scope, _ = n.accounts.LoadOrStore(provider, account.Scope(n.env, provider))
	}
	dir, err := home.Dir("names")
	path := filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, scope, " ", name))))
	if _, ours := n.held.LoadOrStore(path, true); ours || err != nil {
		return func() {}
	}
	for deadline := time.Now().Add(4 * reservation); time.Now().Before(deadline); time.Sleep(reservePoll) {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			file.Close()
			break
		}
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > reservation {
			os.Remove(path)
		}
	}
	return func() {
		os.Remove(path)
		n.held.Delete(path)
	}
}

// Find describes a sandbox whose journal passes the test.
func (n *neighbours) Find(test func(*journal.Journal) bool) string {
	entries, _ := ledger.List() // this only explains a refusal
	for _, entry := range entries {
		if j, err := journal.Open(entry.JournalPath()); err == nil && entry.ID != n.own.ID && test(j) && entry.Load() == nil {
			return fmt.Sprintf("sandbox %s, of %s,", entry.ID, entry.Record.Source)
		}
	}
	return ""
}
