package vars

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
)

// Terraform's own words for these mistakes.
const (
	invalidValue   = "Invalid value for input variable"
	invalidDefault = "Invalid default value for variable"
	missingValue   = "No value for required variable"
)

// maxShown is the number of problems that one message lists.
const maxShown = 50

// A Problem is one mistake in a module's variables or their values. It never quotes a value or a source line.
type Problem struct {
	Variable string // "" if it concerns a whole source
	Origin   Origin
	Summary  string // as Terraform words it, where Terraform notices the mistake
	Detail   string

	missing bool // a required variable has no value
}

// String gives the problem on one line, starting with its place.
func (p Problem) String() string {
	summary := p.Summary
	if p.Variable != "" {
		summary += fmt.Sprintf(" (%s)", printable(p.Variable))
	}
	parts := []string{p.Origin.String(), summary, strings.Join(strings.Fields(p.Detail), " ")}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

// An Error holds every mistake that kept [Resolve] from succeeding.
type Error struct {
	Problems []Problem
}

// Error lists the problems, one to a line.
func (e *Error) Error() string {
	var lines []string
	for _, p := range e.Problems[:min(len(e.Problems), maxShown)] {
		lines = append(lines, p.String())
	}
	if more := len(e.Problems) - maxShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// OnlyMissing reports whether nothing is wrong but that required variables have
// no value. That is no obstacle to applying a saved plan, which holds its own.
func OnlyMissing(e *Error) bool {
	return !slices.ContainsFunc(e.Problems, func(p Problem) bool { return !p.missing })
}

// problemsOf turns the errors among diags into problems at origin, or at their own line where they have one.
func problemsOf(diags hcl.Diagnostics, origin Origin, variable string) []Problem {
	var problems []Problem
	for _, diag := range diags {
		if diag.Severity != hcl.DiagError {
			continue
		}
		p := Problem{Variable: variable, Origin: origin, Summary: diag.Summary, Detail: diag.Detail}
		if at := diag.Subject; at != nil && (origin.File != "" || origin.Layer == "") {
			p.Origin.File, p.Origin.Line = cmp.Or(origin.File, at.Filename), at.Start.Line
		}
		problems = append(problems, p)
	}
	return slices.Compact(problems)
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// problemsIn is [problemsOf] for text that may hold secrets. HCL quotes the words that it
// stumbles on, and in text that does not parse, nobody can tell whose value they belong to.
func (r *resolver) problemsIn(diags hcl.Diagnostics, origin Origin, variable string) []Problem {
	blank := func(quotation string) string {
		word, _ := strconv.Unquote(quotation)
		isPunctuation := len(quotation) <= len(`"<<"`) && !strings.ContainsFunc(word, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) })
		if isPunctuation || r.declared[word] != nil || word == "variable" {
			return quotation
		}
		return `"..."`
	}
	problems := problemsOf(diags, origin, variable)
	for i, p := range problems {
		problems[i].Summary = quoted.ReplaceAllStringFunc(p.Summary, blank)
		problems[i].Detail = quoted.ReplaceAllStringFunc(p.Detail, blank)
		if p.Summary == "Variables not allowed" {
			problems[i].Detail = "a value cannot refer to anything; if this is a string, put it in double quotes"
		}
	}
	return problems
}

// printable returns name, in quotes unless it is a plain identifier.
func printable(name string) string {
	if identifier.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}
