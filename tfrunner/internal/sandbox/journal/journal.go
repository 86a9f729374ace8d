// Package journal keeps account of the objects that a sandbox's providers have created, from their own answers.
//
// Terraform's state can be torn, late or mistaken, so teardown goes by the journal. It is a file of JSON
// lines, each of which describes a provider configuration, updates one object or adds a note, and its copy in memory.
package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

// A Journal lists the objects of one sandbox. It is safe for concurrent use, within one process.
type Journal struct {
	path string

	mu            sync.Mutex
	objects       []*Object // by Seq, from 1
	configs       map[string]*Config
	byFingerprint map[string][]*Object
	byID          map[string][]*Object
	byText        map[string][]*Object
	unindexed     []*Object // not yet in byText
	types         map[string]bool
	notes         []Note
	frozen        bool

	file *os.File // open for appending; nil until the whole journal has been written
}

// A line is one line of the file. An object's line is laid over those before it.
type line struct {
	Config *Config         `json:"config,omitempty"`
	Note   *Note           `json:"note,omitempty"`
	Object json.RawMessage `json:"object,omitempty"`
}

// Open reads the journal at path, which need not exist. Nothing is written until something changes.
func Open(path string) (*Journal, error) {
	j := &Journal{path: path}
	j.clear()
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for text := range bytes.Lines(data) {
		if !bytes.HasSuffix(text, []byte("\n")) {
			break // its writer was killed, so nothing has acted on it
		}
		if err := j.replay(text); err != nil {
			return nil, fmt.Errorf("the journal in %s is damaged, so objects may be alive: %w", path, err)
		}
	}
	for _, o := range j.objects {
		j.index(o, o.Fingerprints...)
	}
	j.unindexed = slices.Clone(j.objects)
	return j, nil
}

func (j *Journal) clear() {
	j.objects, j.notes, j.configs, j.types = nil, nil, map[string]*Config{}, map[string]bool{}
	j.byFingerprint, j.byID = map[string][]*Object{}, map[string][]*Object{}
	j.byText, j.unindexed = map[string][]*Object{}, nil
}

func (j *Journal) replay(text []byte) error {
	var l line
	if err := json.Unmarshal(text, &l); err != nil {
		return err
	}
	if l.Config != nil {
		l.Config.stored = true
		j.configs[l.Config.Digest] = l.Config
		return nil
	}
	if l.Note != nil {
		j.notes = append(j.notes, *l.Note)
		return nil
	}
	var head struct {
		Seq    int
		Origin string // in record format 2, the configuration that made an object which another has found since
	}
	if err := json.Unmarshal(l.Object, &head); err != nil {
		return err
	}
	if head.Seq == len(j.objects)+1 {
		j.objects = append(j.objects, new(Object))
	}
	if head.Seq < 1 || head.Seq > len(j.objects) {
		return fmt.Errorf("object %d is out of order", head.Seq)
	}
	o := j.objects[head.Seq-1]
	err := json.Unmarshal(l.Object, o)
	if o.Config = cmp.Or(head.Origin, o.Config); o.Status == "doubtful" { // there, it was deleted under that other one
		o.Status = Missing
	}
	return err
}

func objectLine[T Object | mark](o T) []byte {
	data, _ := json.Marshal(map[string]T{"object": o}) // plain data, with a state that is valid JSON
	return append(data, '\n')
}

func configLine(c *Config) []byte {
	data, _ := json.Marshal(line{Config: c}) // likewise
	return append(data, '\n')
}

// write adds lines for changes that are already in memory. After a failure, as on a full disk,
// the journal goes on in memory, and the next write tries to store all of it.
func (j *Journal) write(lines []byte) (err error) {
	if j.file == nil {
		return j.rewrite()
	}
	if _, err = j.file.Write(lines); err != nil {
		j.closeFile()
	}
	return err
}

func (j *Journal) rewrite() (err error) {
	var all []byte
	for _, digest := range slices.Sorted(maps.Keys(j.configs)) {
		if c := j.configs[digest]; c.stored {
			all = append(all, configLine(c)...)
		}
	}
	for _, o := range j.objects {
		all = append(all, objectLine(*o)...)
	}
	for _, n := range j.notes {
		all = append(all, noteLine(n)...)
	}
	if err = atomicfile.WriteDurably(j.path, all); err == nil {
		j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	return err
}

// Sync makes what has been written survive a crash of the machine. Callers that come together share the wait.
func (j *Journal) Sync() {
	j.mu.Lock()
	file := j.file
	j.mu.Unlock()
	_ = file.Sync() // a journal that cannot be written goes on in memory
}

func (j *Journal) closeFile() {
	j.file.Close()
	j.file = nil
}

// Reset forgets every object, once a teardown has accounted for them.
func (j *Journal) Reset() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closeFile()
	j.clear()
	return os.RemoveAll(j.path)
}

// Close stores what an earlier write could not, and closes the file.
func (j *Journal) Close() (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil && len(j.objects)+len(j.notes) > 0 {
		err = j.rewrite()
	}
	j.closeFile()
	return err
}
