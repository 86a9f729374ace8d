package tfrunner

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/locate"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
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
	// MockAdvice is the part of Detail that names the made-up values which may be the cause, or "".
	MockAdvice string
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

// line is String on one line.
func (d Diagnostic) line() string {
	heading, detail, _ := strings.Cut(d.String(), "\n")
	if detail != "" {
		heading = strings.TrimRight(heading, ".:") + ":"
	}
	return oneLine(heading + " " + detail)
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
	var all []Diagnostic
	for _, diag := range diags {
		d := Diagnostic{Severity: SeverityError, Summary: diag.Summary, Detail: diag.Detail}
		if diag.Subject != nil {
			relative, _ := filepath.Rel(fspath.Real(root), diag.Subject.Filename)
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

// nameSubject fills in the variable or the block that d is about. It was made from raw.
func (d *Diagnostic) nameSubject(tree *source.Tree, raw engine.Diagnostic, vars *tfvars.Set) {
	address, variable := locate.Subject(tree, raw)
	d.Address, d.Variable = cmp.Or(d.Address, address), variable
	if v, ok := vars.Variable(variable); ok && filepath.Base(d.File) == varFileName {
		d.placeAt(v.Origin)
	}
}
