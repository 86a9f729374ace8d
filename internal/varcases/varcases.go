// Package varcases holds recorded answers of real Terraform about input variables, for tests to compare with.
// Terraform 1.15.5 gave each answer; 1.5.7, 1.11.4 and OpenTofu 1.11.5 agreed unless a case says otherwise.
package varcases

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

//go:embed cases.jsonl
var recorded string

// A Case is a module, what it was given, and the answer.
type Case struct {
	Name        string
	Files       map[string]string
	BinaryFiles map[string][]byte `json:"files_base64"`
	Env         map[string]string
	Args        []string // pairs of -var or -var-file and its argument
	Answer
	Differs map[string]Answer // by engine, such as "tofu-1.11.5"
}

// An Answer is the values as the module sees them, or the summary of the first error.
type Answer struct {
	Want        map[string]any // numbers are json.Number
	WantError   string         `json:"want_error"`
	WantWarning string         `json:"want_warning"`
}

// All returns every case.
func All(t testenv.T) []Case {
	t.Helper()
	var cases []Case
	decoder := json.NewDecoder(strings.NewReader(recorded))
	decoder.UseNumber()
	for decoder.More() {
		var c Case
		if err := decoder.Decode(&c); err != nil {
			t.Fatalf("read recorded case %d: %v", len(cases)+1, err)
		}
		cases = append(cases, c)
	}
	return cases
}

// NeedsTerraform reports whether the answer comes from a validation block, which only Terraform evaluates.
func (c Case) NeedsTerraform() bool { return strings.HasPrefix(c.Name, "validation/") }

// Write puts the case's files in a new directory, and returns that.
func (c Case) Write(t testenv.T) string {
	t.Helper()
	dir := testenv.Files(t, c.Files)
	for name, data := range c.BinaryFiles {
		testenv.Write(t, dir, map[string]string{name: string(data)})
	}
	return dir
}

// Sources returns the environment and the arguments, for the files in dir.
func (c Case) Sources(dir string) []tfvars.Source {
	sources := []tfvars.Source{tfvars.Env(c.Env)}
	for i := 0; i < len(c.Args); i += 2 {
		if c.Args[i] == "-var" {
			sources = append(sources, tfvars.Flag(c.Args[i+1]))
		} else {
			sources = append(sources, tfvars.File(filepath.Join(dir, c.Args[i+1])))
		}
	}
	return sources
}

// Summary returns the summary of our first error. It is Terraform's, except that
// Terraform blames a byte order mark in JSON on the syntax, where we name the encoding.
func (c Case) Summary() string {
	if c.Name == "encoding/bom-json" {
		return "Invalid character encoding"
	}
	return c.WantError
}
