package testenv

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A Cloud is a directory in which the test provider keeps its objects.
type Cloud struct {
	Dir string
	t   T
}

// NewCloud returns an empty cloud that lasts as long as the test.
// Call it before making a sandbox, so that the sandbox is cleaned up first.
func NewCloud(t T) *Cloud { return &Cloud{Dir: t.TempDir(), t: t} }

// Env returns the environment that points the provider at the cloud.
func (c *Cloud) Env() map[string]string { return map[string]string{"FAKE_DIR": c.Dir} }

// Objects returns the names of the objects that exist, in order.
func (c *Cloud) Objects() []string {
	c.t.Helper()
	entries, err := os.ReadDir(c.Dir)
	must(c.t, err)
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Put makes an object, or changes its value, without Terraform.
func (c *Cloud) Put(name, value string) {
	c.t.Helper()
	Write(c.t, c.Dir, map[string]string{name: `{"region":"nowhere","value":` + strconv.Quote(value) + "}"})
}

// Value returns an object's value, or "" if it has none or does not exist.
func (c *Cloud) Value(name string) string {
	var object struct{ Value string }
	data, _ := os.ReadFile(filepath.Join(c.Dir, name))
	_ = json.Unmarshal(data, &object)
	return object.Value
}

// Upsert makes creates overwrite an object of their name, as many real ones do.
func (c *Cloud) Upsert() {
	c.t.Helper()
	Write(c.t, c.Dir, map[string]string{".upsert": ""})
}

// Fail makes an operation (create, finish, read, update, delete or lookup) fail until heal is called.
func (c *Cloud) Fail(op string) (heal func()) {
	c.t.Helper()
	Write(c.t, c.Dir, map[string]string{".fail-" + op: ""})
	return func() { must(c.t, os.Remove(filepath.Join(c.Dir, ".fail-"+op))) }
}

// Hold keeps the create of an object from ending, once the object exists, until release is called.
func (c *Cloud) Hold(name string) (release func()) {
	c.t.Helper()
	Write(c.t, c.Dir, map[string]string{".hold-" + name: ""})
	return func() { must(c.t, os.Remove(filepath.Join(c.Dir, ".hold-"+name))) }
}

// A Call is an operation that a provider process began.
type Call struct {
	Op   string
	Name string // of the object; for configure, the region
	PID  int
}

// Calls returns every operation so far, oldest first.
func (c *Cloud) Calls() []Call {
	c.t.Helper()
	data, err := os.ReadFile(filepath.Join(c.Dir, ".calls"))
	if !errors.Is(err, fs.ErrNotExist) {
		must(c.t, err)
	}
	var calls []Call
	for line := range strings.Lines(string(data)) {
		first, last := strings.Index(line, " "), strings.LastIndex(line, " ")
		pid, err := strconv.Atoi(strings.TrimSpace(line[last+1:]))
		must(c.t, err)
		calls = append(calls, Call{Op: line[:first], Name: line[first+1 : last], PID: pid})
	}
	return calls
}

// Names returns the name in each call of one operation, oldest first.
func (c *Cloud) Names(op string) []string {
	c.t.Helper()
	var names []string
	for _, call := range c.Calls() {
		if call.Op == op {
			names = append(names, call.Name)
		}
	}
	return names
}
