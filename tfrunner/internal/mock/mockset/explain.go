package mockset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
)

// maxSuspects is the number of made-up values that one error names.
const maxSuspects = 3

// Explain returns lines to add to an error at a line of a file, which is relative to the root module. They
// name the made-up values that the error quotes or that the line reads, each with a stub. There may be none.
func (s *Set) Explain(tree *source.Tree, file string, line int, message string) string {
	if len(s.specs) == 0 || tree == nil || strings.Contains(message, "cannot be determined until apply") { // which is about an unknown value
		return ""
	}
	inputs := slices.DeleteFunc(flow.ReadsAt(eval.Root(tree), tree.At(file, hcl.Pos{Line: line})), func(r flow.Read) bool { return r.Block == nil })
	suspects := []madeup.Origin{s.notes.OriginIn(message)}
	slices.SortStableFunc(inputs, func(a, b flow.Read) int { return cmp.Compare(b.Influence, a.Influence) })
	for _, in := range inputs {
		for _, name := range in.Part {
			if origin := (madeup.Origin{Kind: in.Block.Type, Type: in.Block.Labels[0], Attribute: name}); !slices.Contains(suspects, origin) {
				suspects = append(suspects, origin)
			}
		}
	}
	var lines []string
	for _, origin := range suspects {
		if len(lines) == maxSuspects {
			break
		}
		if sample, found := s.notes.Sample(origin, func() [][]string { return readsWithin(tree, origin) }); found {
			if sample.RawEquals(cty.StringVal("")) { // which has just failed, and real providers often leave null instead
				sample = cty.NullVal(cty.String)
			}
			lines = append(lines, fmt.Sprintf("\nThis depends on %s, which the mock made up. If that is the cause, put this in a mock file with a value that fits:\n%s",
				origin, origin.Stub(hclText(sample))))
		}
	}
	return strings.Join(lines, "")
}
