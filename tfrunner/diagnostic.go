package tfrunner

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Severity tells an error from a warning.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// A Diagnostic is an error or a warning. Secrets in it are masked, and it quotes no source lines.
type Diagnostic struct {
	Severity Severity
	Summary  string
	Detail   string
	Address  string // of the resource, data source, output or check that it is about, if known
	Variable string // the name of the input variable that it is about, in whichever module
	File     string // where Terraform reported it, relative to the root module
	Line     int
}

// String gives the place, the subject and the summary on one line, and the detail below.
func (d Diagnostic) String() string {
	parts := []string{d.File, d.Address, d.Summary}
	if d.Line > 0 {
		parts[0] += ":" + strconv.Itoa(d.Line)
	}
	if d.Variable != "" {
		parts[1] = "var." + d.Variable
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ") + indent(d.Detail)
}

// distinct returns diags without repeats.
func distinct(diags []Diagnostic) []Diagnostic {
	seen := map[Diagnostic]bool{}
	return slices.DeleteFunc(slices.Clone(diags), func(d Diagnostic) bool {
		repeated := seen[d]
		seen[d] = true
		return repeated
	})
}

// fromHCL converts the faults in the files of the module in root.
func fromHCL(diags hcl.Diagnostics, root string) []Diagnostic {
	root, _ = filepath.Abs(root)
	root, _ = filepath.EvalSymlinks(root)
	var all []Diagnostic
	for _, diag := range diags {
		d := Diagnostic{Severity: SeverityError, Summary: diag.Summary, Detail: diag.Detail}
		if diag.Subject != nil {
			relative, _ := filepath.Rel(root, diag.Subject.Filename)
			d.File, d.Line = cmp.Or(relative, diag.Subject.Filename), diag.Subject.Start.Line
		}
		all = append(all, d)
	}
	return all
}

func fromProblems(severity Severity, problems []tfvars.Problem) []Diagnostic {
	var all []Diagnostic
	for _, p := range problems {
		d := Diagnostic{Severity: severity, Summary: p.Summary, Detail: p.Detail, Variable: p.Variable}
		d.placeAt(p.Origin)
		all = append(all, d)
	}
	return all
}

// placeAt points d at the place where a value was set.
func (d *Diagnostic) placeAt(origin tfvars.Origin) {
	d.File, d.Line = origin.File, origin.Line
	if origin.File == "" && origin.String() != "" {
		d.Detail = strings.TrimSpace(fmt.Sprintf("%s\nSet by %s.", d.Detail, origin))
	}
}

var mentionedLine = regexp.MustCompile(`([^\s"]+\.(?:tf|tofu)):(\d+),`)

// inCallersLines takes the lines that a sandbox added to its copy off the line numbers in diags.
func (r *Runner) inCallersLines(diags []engine.Diagnostic) []engine.Diagnostic {
	if r.sandbox == nil {
		return diags
	}
	diags = slices.Clone(diags)
	for i := range diags {
		d := &diags[i]
		d.Range.Start.Line = replica.OriginalLine(filepath.Join(r.Dir(), d.Range.Filename), d.Range.Start.Line)
		d.Detail = mentionedLine.ReplaceAllStringFunc(d.Detail, func(place string) string {
			match := mentionedLine.FindStringSubmatch(place)
			line, _ := strconv.Atoi(match[2])
			return fmt.Sprintf("%s:%d,", match[1], replica.OriginalLine(filepath.Join(r.Dir(), match[1]), line))
		})
	}
	return diags
}

// A blockIndex finds the top-level block at a position. It is keyed by file, relative to the root module.
type blockIndex map[string][]placedBlock

type placedBlock struct {
	*source.Block
	module string // "module.a." for a child module, or ambiguous
}

// ambiguous stands for the address of a module that is called more than once.
const ambiguous = "?"

func indexBlocks(tree *source.Tree) blockIndex {
	addresses := map[*source.Module]string{}
	for call := range tree.All() {
		if _, again := addresses[call.Module]; again {
			addresses[call.Module] = ambiguous
		} else {
			addresses[call.Module] = call.Prefix()
		}
	}
	index := blockIndex{}
	for m, address := range addresses {
		dir, _ := filepath.Rel(tree.Dir, m.Dir)
		for _, f := range m.Files {
			name := filepath.Join(dir, f.Name)
			for _, block := range f.Blocks {
				index[name] = append(index[name], placedBlock{block, address})
			}
		}
	}
	return index
}

// at returns the last block that starts by the given position, or else the first on its line.
// Only in JSON can several share a line, or come in another order than that of the text.
func (index blockIndex) at(file string, at engine.Position) (found placedBlock) {
	found.Block = &source.Block{}
	inOrder := func(a, b placedBlock) int { return a.DefRange.Start.Byte - b.DefRange.Start.Byte }
	for _, b := range slices.SortedFunc(slices.Values(index[filepath.Clean(file)]), inOrder) {
		start := b.DefRange.Start
		if start.Line > at.Line || found.DefRange.Start.Line == at.Line && start.Column > at.Column {
			break
		}
		found = b
	}
	return found
}

var declaration = regexp.MustCompile(`(?:validation rule|declared) at (.+?):(\d+),(\d*)`)

// attribute fills in the variable or block that d is about, where Terraform gives only a place.
func (index blockIndex) attribute(d *Diagnostic, column int, vars *tfvars.Set) {
	block := index.at(d.File, engine.Position{Line: d.Line, Column: column})
	if match := declaration.FindStringSubmatch(oneLine(d.Detail)); match != nil {
		var at engine.Position
		at.Line, _ = strconv.Atoi(match[2])
		at.Column, _ = strconv.Atoi(match[3])
		if declared := index.at(match[1], at); declared.Type == "variable" {
			block = declared
		}
	}
	switch {
	case block.Type == "variable":
		d.Variable = block.Labels[0]
		if v, ok := vars.Variable(d.Variable); ok && filepath.Base(d.File) == varFileName {
			d.placeAt(v.Origin)
		}
	case d.Address != "" || block.module == ambiguous:
	case block.Type == "resource":
		d.Address = block.module + strings.Join(block.Labels, ".")
	case block.Type == "data", block.Type == "ephemeral", block.Type == "output", block.Type == "check":
		d.Address = block.module + block.Type + "." + strings.Join(block.Labels, ".")
	}
}
