package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

var errInjected = errors.New("the test asked for this failure")

// A cloud is the directory of objects that the provider was last configured with.
type cloud struct {
	account atomic.Pointer[account]
	token   atomic.Pointer[string] // as first read: like hashicorp/kubernetes, it keeps its client when it is configured again
}

func (c *cloud) validToken() string {
	token, _ := os.ReadFile(c.path(".token")) // most tests have none
	return string(token)
}

type account struct{ dir, region string }

// stored is the content of an object's file.
type stored struct {
	Value  *string `json:"value"`
	Region string  `json:"region"`
}

func (c *cloud) current() account {
	if a := c.account.Load(); a != nil {
		return *a
	}
	return account{}
}

func (c *cloud) path(name string) string { return filepath.Join(c.current().dir, name) }

// begin records an operation, and fails if the directory's switch or the given number of failures says so.
func (c *cloud) begin(op, name string, failures int64) error {
	if c.current().dir == "" {
		return errors.New("set dir in the provider's configuration, or FAKE_DIR")
	}
	if name == "" || strings.HasPrefix(name, ".") || strings.ContainsAny(name, "/\\\n") {
		return fmt.Errorf("%q is not a valid name", name)
	}
	if err := c.record(op, name); err != nil {
		return err
	}
	if valid := c.validToken(); valid != "" && valid != *c.token.Load() {
		return errors.New("401 Unauthorized")
	}
	if failures < 0 || failures > 0 && c.attempts(op, name) <= failures {
		return fmt.Errorf("%s %s: %w", op, name, errInjected)
	}
	return c.injected(op, name)
}

// injected fails if the directory's switch for an operation says so.
func (c *cloud) injected(op, name string) error {
	if _, err := os.Stat(c.path(".fail-" + op)); err == nil {
		return fmt.Errorf("%s %s: %w", op, name, errInjected)
	}
	return nil
}

func (c *cloud) record(op, name string) error {
	if c.current().dir == "" {
		return nil
	}
	return write(c.path(".calls"), os.O_CREATE|os.O_APPEND, fmt.Appendf(nil, "%s %s %d\n", op, name, os.Getpid()))
}

func (c *cloud) attempts(op, name string) int64 {
	calls, _ := os.ReadFile(c.path(".calls"))
	return int64(strings.Count("\n"+string(calls), "\n"+op+" "+name+" "))
}

func (c *cloud) load(name string) (stored, error) {
	var s stored
	data, err := os.ReadFile(c.path(name))
	if err == nil && len(data) > 0 { // a test may plant an empty file
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

func (c *cloud) save(name string, flag int, s stored) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return write(c.path(name), flag, data)
}

func write(path string, flag int, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|flag, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// report adds err, if any, to diags, and tells whether they now hold an error.
func report(diags *diag.Diagnostics, err error) bool {
	if errors.Is(err, errInjected) {
		diags.AddError("Injected failure", err.Error())
	} else if err != nil {
		diags.AddError("Cloud error", err.Error())
	}
	return diags.HasError()
}
