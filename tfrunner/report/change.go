package report

import (
	"cmp"
	"iter"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/report/internal/diff"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// reasons puts Terraform's action_reason into words. [tfplan.Change.String] explains replacements.
var reasons = map[string]string{
	"delete_because_no_resource_config": "no longer in the configuration",
	"delete_because_no_module":          "its module instance is no longer in the configuration",
	"delete_because_wrong_repetition":   "count or for_each was added, removed or swapped",
	"delete_because_count_index":        "count no longer includes this index",
	"delete_because_each_key":           "for_each no longer includes this key",
	"delete_because_no_move_target":     "moved to an address that is not in the configuration",
	"delete_because_enabled_false":      "enabled is false",
	"read_because_config_unknown":       "its arguments are not known yet",
	"read_because_dependency_pending":   "it depends on something that changes",
	"read_because_check_nested":         "it belongs to a check block",
}

// describe splits the line of a change: "aws_instance.web" and "replace (forced by ami)".
func describe(c *tfplan.Change) (name, what string) {
	name = c.Name()
	what = strings.TrimPrefix(c.String(), name+": ")
	if c.Reason == "" || c.Action != tfplan.Delete && c.Action != tfplan.Read {
		return name, what
	}
	reason := cmp.Or(reasons[c.Reason], strings.ReplaceAll(c.Reason, "_", " "))
	if action, notes, ok := strings.Cut(what, " ("); ok {
		return name, action + " (" + reason + "; " + notes
	}
	return name, what + " (" + reason + ")"
}

// hasAfter reports whether the change leaves an object. Text and Markdown list the attributes of no other.
func hasAfter(c *tfplan.Change) bool { return c.After.Kind() == tfplan.Object }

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
