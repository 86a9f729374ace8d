package report

import (
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A style is how an action looks, in every format.
type style struct {
	action    tfplan.Action
	symbol    string
	marker    string // starts a line of a Markdown diff, and picks its colour
	color     console.Color
	ink, tint string // of a box in a picture
}

// notPlanned is the action that a plan's graph gives to an object that planning did not reach.
const notPlanned tfplan.Action = "not-planned"

// styles holds the style of each action, the most severe first.
var styles = []style{
	{tfplan.Delete, "-", "-", console.Red, "#cf222e", "#ffebe9"},
	{tfplan.Replace, "±", "-", console.Magenta, "#bf3989", "#ffeff7"},
	{tfplan.ForgetAndCreate, "±", "!", console.Yellow, "#bc4c00", "#fff1e5"},
	{tfplan.Forget, "×", "!", console.Yellow, "#bc4c00", "#fff1e5"},
	{tfplan.Invoke, "!", "!", console.Yellow, "#bc4c00", "#fff1e5"},
	{tfplan.Update, "~", "!", console.Yellow, "#9a6700", "#fff8c5"},
	{tfplan.Create, "+", "+", console.Green, "#1a7f37", "#dafbe1"},
	{tfplan.Import, "←", "#", console.Blue, "#8250df", "#fbefff"},
	{tfplan.Move, "→", "#", console.Blue, "#0969da", "#ddf4ff"},
	{tfplan.Read, "?", "#", console.Cyan, "#1b7c83", "#dff7f7"},
	{notPlanned, "·", "#", console.Dim, "#6e7781", "#eaeef2"},
	{tfplan.NoOp, "=", "#", console.Dim, "#6e7781", "#ffffff"},
}

// rank returns the place of an action in styles. One that is not known ranks, and looks, as a delete.
func rank(action tfplan.Action) int {
	return max(0, slices.IndexFunc(styles, func(s style) bool { return s.action == action }))
}

func styleOf(action tfplan.Action) style { return styles[rank(action)] }

// styleOfChange is styleOf for an object that may not have been planned.
func styleOfChange(c *tfplan.Change) style {
	if c.Skipped {
		return styleOf(notPlanned)
	}
	return styleOf(c.Action)
}

// bySeverity orders changes by action, and otherwise keeps their order.
func bySeverity(changes []*tfplan.Change) []*tfplan.Change {
	ranks := make([][]*tfplan.Change, len(styles))
	for _, c := range changes {
		i := rank(c.Action)
		ranks[i] = append(ranks[i], c)
	}
	return slices.Concat(ranks...)
}

// The colours of a picture, beside those of the actions.
const (
	textInk  = "#1f2328"
	mutedInk = "#59636e"
	lineInk  = "#8c959f"
)
