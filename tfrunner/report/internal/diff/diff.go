// Package diff turns a plan's differences into the lines that a reviewer reads. Every format
// prints these same lines.
//
// It works on values as tfplan prints them, so its text is masked. It is also free of control
// characters, apart from tabs.
package diff

import (
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// An Op says what happens to an attribute or a line. It is also the sign that is printed before it.
type Op string

// The operations.
const (
	Add    Op = "+"
	Remove Op = "-"
	Change Op = "~"
	Keep   Op = " "
	Fold   Op = "⋯"
)

// An Attribute is one difference. Short values are in Before and After, and long ones in Lines.
// Its JSON has short names, because an HTML page may hold a million.
type Attribute struct {
	Op     Op     `json:"o"`
	Path   string `json:"p"`
	Before Text   `json:"b,omitempty"`
	After  Text   `json:"a,omitempty"`
	Note   string `json:"n,omitempty"` // such as "forces replacement"
	Lines  []Line `json:"l,omitempty"`
}

// maxInline is the length of the longest value that stays on one line.
const maxInline = 100

// Attributes lays out the differences of one object or output.
// New attributes that are not known yet come last, several to a line.
func Attributes(differences []tfplan.Difference) []Attribute {
	var known, unknown []Attribute
	for _, d := range differences {
		a, last := newAttribute(d), len(unknown)-1
		switch {
		case a.Op != Add || d.After.Kind() != tfplan.Unknown || d.After.IsSensitive() || a.Note != "":
			known = append(known, a)
		case last >= 0 && len(unknown[last].Path)+len(a.Path) < maxInline:
			unknown[last].Path += ", " + a.Path
		default:
			unknown = append(unknown, a)
		}
	}
	return append(known, unknown...)
}

func newAttribute(d tfplan.Difference) Attribute {
	a := Attribute{Path: console.Line(d.Path)}
	switch {
	case d.Before.Kind() == tfplan.Absent:
		a.Op = Add
		a.After, a.Lines = oneSide(Add, d.After)
	case d.After.Kind() == tfplan.Absent:
		a.Op = Remove
		a.Before, a.Lines = oneSide(Remove, d.Before)
	default:
		a.Op = Change
		a.compare(d.Before, d.After)
	}
	if d.ForcesReplacement {
		a.Note = strings.TrimPrefix(a.Note+"; forces replacement", "; ")
	}
	return a
}

// oneSide lays out a value that is only added or only removed.
func oneSide(op Op, v tfplan.Value) (Text, []Line) {
	s := newSide(v)
	if len(s.lines) == 1 {
		return newText(s.lines[0]), nil
	}
	return nil, s.take(op, 0, len(s.lines))
}

func (a *Attribute) compare(before, after tfplan.Value) {
	was, is := newSide(before), newSide(after)
	switch {
	case after.Kind() == tfplan.Unknown && !was.short():
		// There is nothing to compare a long old value with, so it is folded.
		a.Before, a.After = Text{"…"}, newText(is.printed)
		a.Lines = []Line{fold(was.take(Remove, 0, len(was.lines)), "line", " of the old value")}
		return
	case was.printed == redact.Mark && is.printed == redact.Mark:
		a.Before, a.After, a.Note = Text{redact.Mark}, Text{redact.Mark}, secretNote(before, after)
		return
	case was.isJSON && is.isJSON && before.JSON().Equal(after.JSON()):
		a.Note = "the same JSON, formatted differently"
		return
	}

	was.findSecrets(before)
	is.findSecrets(after)
	if len(was.secrets) > 0 && len(is.secrets) > 0 && !slices.Equal(was.secrets, is.secrets) {
		a.Note = "a sensitive part changed"
	}
	if was.short() && is.short() {
		a.Before, a.After = compareWords(was.lines[0], is.lines[0])
	} else {
		a.Lines = compareLines(was, is)
	}
}

// secretNote says what happens between two values that both print as (sensitive).
func secretNote(before, after tfplan.Value) string {
	switch {
	case !after.IsKnown():
		return "known after apply"
	case before.Equal(after):
		return "same value; only its sensitive mark changed"
	default:
		return "changed"
	}
}

// String returns the attribute's first line, without its sign: `size = "small" → "large"`.
func (a Attribute) String() string {
	text := a.Path
	switch {
	case a.Before != nil && a.After != nil:
		text += " = " + a.Before.String() + " → " + a.After.String()
	case a.Before != nil:
		text += " = " + a.Before.String()
	case a.After != nil:
		text += " = " + a.After.String()
	case a.Lines != nil:
		text += " ="
	}
	if a.Note != "" {
		text += " (" + a.Note + ")"
	}
	return text
}
