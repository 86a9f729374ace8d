package tfplan

import (
	"cmp"
	"strings"
)

// The reasons that Terraform has no name for.
const (
	destroyAll = "delete_because_destroy_all"
	mayBeEmpty = "skipped_or_empty"
)

var reasons = map[string]string{
	"delete_because_no_resource_config": "no longer in the configuration",
	"delete_because_no_module":          "its module instance is no longer in the configuration",
	"delete_because_wrong_repetition":   "count or for_each was added, removed or swapped",
	"delete_because_count_index":        "count no longer includes this index",
	"delete_because_each_key":           "for_each no longer includes this key",
	"delete_because_no_move_target":     "moved to an address that is not in the configuration",
	"delete_because_enabled_false":      "enabled is false",
	mayBeEmpty:                          "or turned off by count or for_each",
	destroyAll:                          "the plan was made to destroy",
	"read_because_config_unknown":       "its arguments are not known yet",
	"read_because_dependency_pending":   "it depends on something that changes",
	"read_because_check_nested":         "it belongs to a check block",
}

// Why puts the reason for a delete, or for a read during apply, into words. It is "" for any other
// action, or if the plan gives no reason. [Change.String] explains a replacement.
func (c Change) Why() string {
	switch {
	case c.Action != Delete && c.Action != Read && c.Reason != mayBeEmpty:
		return ""
	case c.Deposed != "":
		return "left over from an unfinished replacement"
	}
	return cmp.Or(reasons[c.Reason], strings.ReplaceAll(c.Reason, "_", " "))
}

// explainDestroy gives a reason to the deletes that have none. In a whole plan only -destroy leaves them so.
func (c *content) explainDestroy() {
	var unexplained []*Change
	for _, change := range c.resources {
		switch {
		case change.Action == Delete && change.Reason == "" && change.Deposed == "":
			unexplained = append(unexplained, change)
		case change.Action != Delete && change.Action != NoOp && change.Action != Forget:
			return
		}
	}
	if len(unexplained) > 0 && c.configuration() != nil {
		for _, change := range unexplained {
			change.Reason = destroyAll
		}
	}
}
