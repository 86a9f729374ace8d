// Package locate finds the block that a diagnostic is about, where Terraform gives only a place.
package locate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

var declaration = regexp.MustCompile(`(?:validation rule|declared) at (.+?):(\d+),(\d*)`)

// Subject returns the address of the object that d is about, or the name of the variable. Either may be empty.
func Subject(tree *source.Tree, d engine.Diagnostic) (address, variable string) {
	places := tree.At(d.Range.Filename, hcl.Pos{Line: d.Range.Start.Line, Column: d.Range.Start.Column})
	if match := declaration.FindStringSubmatch(strings.Join(strings.Fields(d.Detail), " ")); match != nil {
		var at hcl.Pos
		at.Line, _ = strconv.Atoi(match[2])
		at.Column, _ = strconv.Atoi(match[3])
		if declared := tree.At(match[1], at); declared != nil && declared[0].Block.Type == "variable" {
			places = declared
		}
	}
	switch {
	case places == nil:
	case places[0].Block.Type == "variable":
		return d.Address, places[0].Block.Labels[0]
	case d.Address == "" && len(places) == 1 && slices.Contains([]string{"resource", "data", "ephemeral", "output", "check"}, places[0].Block.Type):
		return places[0].Tree.Prefix() + places[0].Block.Ref().String(), ""
	}
	return d.Address, ""
}
