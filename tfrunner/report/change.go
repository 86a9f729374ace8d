package report

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/report/internal/diff"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// describe splits the line of a change: "aws_instance.web" and "replace (forced by ami)".
func (p *planView) describe(c *tfplan.Change) (name, what string) {
	name = c.Name()
	what = strings.TrimPrefix(c.String(), name+": ")
	if c.Skipped {
		what = "not planned"
	}
	reason := strings.Trim(c.Why()+"; "+p.notes[c], "; ")
	if reason == "" {
		return name, what
	}
	if action, notes, ok := strings.Cut(what, " ("); ok {
		return name, action + " (" + reason + "; " + notes
	}
	return name, what + " (" + reason + ")"
}

// hasAfter reports whether the change leaves an object. Text and Markdown list the attributes of no other.
func hasAfter(c *tfplan.Change) bool { return c.After.Kind() == tfplan.Object }

// attributes returns what a report lists of a change. Of a new object it leaves out what is plainly empty.
func attributes(c *tfplan.Change) []tfplan.Difference {
	return slices.DeleteFunc(c.Diff(), func(d tfplan.Difference) bool {
		return c.Action == tfplan.Create && d.After.IsKnown() && !d.After.IsSensitive() && isEmpty(d.After)
	})
}

func isEmpty(v tfplan.Value) bool {
	text, _ := tfplan.As[json.RawMessage](v)
	return slices.Contains([]string{`""`, "[]", "{}"}, string(text))
}

// diffLines yields the lines of some differences, each with its sign and without a line end.
func diffLines(differences []tfplan.Difference) iter.Seq2[diff.Op, string] {
	return func(yield func(diff.Op, string) bool) {
		for _, a := range diff.Attributes(differences) {
			if !yield(a.Op, a.String()) {
				return
			}
			for _, line := range a.Lines {
				if !yield(line.Op, "  "+line.String()) {
					return
				}
			}
		}
	}
}
