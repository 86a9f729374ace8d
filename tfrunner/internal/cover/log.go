package cover

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

const (
	envName   = "TFRUNNER_COVER"
	logSuffix = ".tfcover"
)

// A log is this process's file in TFRUNNER_COVER. It is written as things happen, since a test binary has no last moment.
type log struct {
	mu      sync.Mutex
	path    string
	modules map[version]int // the number of each that has been written
}

type version struct {
	dir, digest string
	exact       bool
}

// An entry is one line of a log. It has the module if that is new.
type entry struct {
	Number int     `json:"number"`
	Module *Module `json:"module,omitempty"`
	Hits   []int   `json:"hits,omitempty"`
}

// logs holds this process's logs by directory. It is global because the environment is.
var logs sync.Map

// Wanted reports whether anything is recorded for a runner that has the profile p.
func Wanted(p *Profile) bool { return p != nil || os.Getenv(envName) != "" }

// openLog returns the log that TFRUNNER_COVER asks for, or nil.
func openLog() (*log, error) {
	dir := os.Getenv(envName) // go test sees this call, and so does not reuse a result that had another value
	if dir == "" {
		return nil, nil
	}
	name, isTest := logName()
	if isTest && !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("%s must be an absolute path, such as $PWD/%s, since go test runs each package in its own directory", envName, dir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	known, _ := logs.LoadOrStore(dir, &log{path: filepath.Join(dir, name+logSuffix), modules: map[version]int{}})
	// A cached result is then used only while the log that goes with it is there, unchanged.
	testcache.DependOn(known.(*log).path)
	return known.(*log), nil
}

// startDir is that of the package, in a test.
var startDir, _ = os.Getwd()

// logName returns a name for this process's log. The same tests of the same package get the same one,
// so a new run replaces what the last recorded.
func logName() (name string, isTest bool) {
	program, isTest := strings.CutSuffix(strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), ".test")
	if !isTest {
		return program + "-" + rand.Text(), false
	}
	selection := slices.DeleteFunc(slices.Clone(os.Args), func(arg string) bool {
		return !strings.HasPrefix(arg, "-test.run") && !strings.HasPrefix(arg, "-test.skip")
	})
	return fmt.Sprintf("%s-%.8x", program, sha256.Sum256(fmt.Appendf(nil, "%q %q", startDir, selection))), true
}

func (l *log) add(m *Module, hits []int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	mode := os.O_WRONLY | os.O_APPEND
	if len(l.modules) == 0 {
		mode |= os.O_CREATE | os.O_TRUNC
		if err := os.MkdirAll(filepath.Dir(l.path), 0o777); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(l.path, mode, 0o666)
	if err != nil {
		return err
	}
	number, written := l.modules[version{m.Dir, m.Digest, m.Exact}]
	e := entry{Number: number, Hits: hits}
	if !written {
		e.Number, e.Module = len(l.modules), m
		l.modules[version{m.Dir, m.Digest, m.Exact}] = e.Number
	}
	return errors.Join(json.NewEncoder(f).Encode(e), f.Close())
}

// Load adds to p the logs in some directories, apart from what they hold of earlier versions of a module.
func Load(p *Profile, dirs ...string) error {
	l := loader{profile: p, digests: map[string][]string{}, stale: map[string]bool{}}
	for _, dir := range dirs {
		files, err := os.ReadDir(dir)
		if err != nil {
			return fmt.Errorf("read coverage: %w", err)
		}
		files = slices.DeleteFunc(files, func(f os.DirEntry) bool { return !strings.HasSuffix(f.Name(), logSuffix) })
		if len(files) == 0 {
			return fmt.Errorf("%s holds no coverage; run the tests with %s set to it", dir, envName)
		}
		for _, f := range files {
			if err := l.read(filepath.Join(dir, f.Name())); err != nil {
				return fmt.Errorf("read coverage from %s: %w", filepath.Join(dir, f.Name()), err)
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(l.stale)) {
		if l.profile.modules[dir] == nil {
			return fmt.Errorf("%s has changed since its coverage was recorded; run its tests again", dir)
		}
	}
	return nil
}

type loader struct {
	profile *Profile
	digests map[string][]string // of each directory as it is now, for Terraform and for OpenTofu
	stale   map[string]bool
}

func (l loader) read(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	modules := map[int]*Module{}
	for line := range bytes.Lines(data) {
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			return err
		}
		if e.Module != nil {
			modules[e.Number] = e.Module
		}
		m := modules[e.Number]
		if m == nil || slices.ContainsFunc(e.Hits, func(i int) bool { return i < 0 || i >= len(m.Items) }) {
			return errors.New("the file is damaged")
		}
		if l.isCurrent(m) {
			l.profile.add(m, e.Hits)
		} else {
			l.stale[m.Dir] = true
		}
	}
	return nil
}

// isCurrent reports whether m is what its directory holds. One that is not on this machine's disk is taken as it is.
func (l loader) isCurrent(m *Module) bool {
	if _, err := os.Stat(m.Dir); err != nil || !filepath.IsAbs(m.Dir) {
		return true
	}
	if l.digests[m.Dir] == nil {
		for _, tofu := range []bool{false, true} {
			if now, err := source.Load(m.Dir, tofu); err == nil {
				l.digests[m.Dir] = append(l.digests[m.Dir], digest(now))
			}
		}
	}
	return slices.Contains(l.digests[m.Dir], m.Digest)
}
