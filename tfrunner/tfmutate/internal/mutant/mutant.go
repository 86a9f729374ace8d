// Package mutant makes the small changes to a module that stand for real slips. It runs nothing.
package mutant

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/literals"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
)

// A Mutant is a module with one stretch of one file replaced.
type Mutant struct {
	Module *source.Module
	File   *source.File
	At     hcl.Range
	With   string

	Block    string // what it is in, such as aws_vpc.main, var.name or local.tags
	Argument string // of that block or of one within it, if it is in one
	Change   string // in words, with no value
	Reach    Reach

	// Constant says that it is in an argument of a resource that is the same for every input.
	// If it leaves one plan of that resource as it was, it leaves them all.
	Constant bool
}

// A Reach says which runs can tell a mutant from the module.
type Reach int

// The reaches.
const (
	AnyRun   Reach = iota // of the module
	Planning              // those that plan an instance of the block
	Failing               // those that expect a failure
)

// Apply returns the text of the mutant's file with the change.
func (m *Mutant) Apply(text []byte) []byte {
	return slices.Concat(text[:m.At.Start.Byte], []byte(m.With), text[m.At.End.Byte:])
}

// Diff returns the lines that change, each after "- " or "+ ", without their secrets. A long stretch is cut.
func (m *Mutant) Diff(secrets literals.Secrets) string {
	text, from, to := m.File.Bytes, m.At.Start.Byte, m.At.End.Byte
	start, end := bytes.LastIndexByte(text[:from], '\n')+1, len(text)
	if i := bytes.IndexByte(text[to:], '\n'); i >= 0 {
		end = to + i
	}
	before := secrets.Mask(m.File, start, end)
	after := secrets.Mask(m.File, start, from) + m.With + secrets.Mask(m.File, to, end)
	if m.With != "" && secrets.Mask(m.File, from, to) == redact.Mark {
		after = before
	}
	return marked("- ", before) + marked("+ ", after)
}

func marked(sign, text string) string {
	const most = 4
	lines := strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")
	if strings.TrimSpace(text) == "" {
		return ""
	} else if len(lines) > most+1 {
		lines = append(lines[:most], "...")
	}
	indent := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(sign+strings.TrimPrefix(line, indent), " \t\r") + "\n")
	}
	return out.String()
}
