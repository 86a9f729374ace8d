package mockset

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// maxSuspects is the number of made-up values that one error names.
const maxSuspects = 3

// Explain returns lines to add to an error at a line of a file, which is relative to the root module. They
// name the made-up values that the error quotes or that the line reads, each with a stub. There may be none.
func (s *Set) Explain(tree *source.Tree, file string, line int, message string) string {
	if len(s.specs) == 0 || tree == nil || strings.Contains(message, "cannot be determined until apply") { // which is about an unknown value
		return ""
	}
	return s.explain([]*source.Tree{tree}, inputsAt(tree, filepath.Join(tree.Dir, file), line), message)
}

// ExplainReads is Explain for an error about expressions that stand outside the root modules in which they are evaluated, as a test's do.
func (s *Set) ExplainReads(reads map[*source.Tree][]hcl.Expression, message string) string {
	if len(s.specs) == 0 {
		return ""
	}
	var inputs []input
	for tree, exprs := range reads {
		for _, expr := range exprs {
			inputs = append(inputs, inputsOf(site{scope: static.Root(tree, nil)}, expr, nil, copied)...)
		}
	}
	return s.explain(slices.Collect(maps.Keys(reads)), inputs, message)
}

func (s *Set) explain(trees []*source.Tree, inputs []input, message string) string {
	suspects := []madeup.Origin{s.notes.OriginIn(message)}
	within := map[madeup.Origin][][]string{}
	slices.SortStableFunc(inputs, func(a, b input) int { return cmp.Compare(b.influence, a.influence) })
	for _, in := range inputs {
		kind := map[tfaddr.Mode]string{tfaddr.Managed: "resource", tfaddr.Data: "data", tfaddr.Ephemeral: "ephemeral"}[in.block.Mode]
		for i, name := range in.part {
			origin := madeup.Origin{Kind: kind, Type: in.block.Type, Attribute: name}
			if within[origin] = append(within[origin], plainSteps(in.part[i+1:])); !slices.Contains(suspects, origin) {
				suspects = append(suspects, origin)
			}
		}
	}
	var lines []string
	for _, origin := range suspects {
		if sample, found := s.notes.Sample(origin, append(within[origin], directReads(trees, origin)...)); found && len(lines) < maxSuspects {
			lines = append(lines, fmt.Sprintf("\nThis depends on %s, which the mock made up. If that is the cause, put this in a mock file with a value that fits:\n%s",
				origin, origin.Stub(hclText(sample))))
		}
	}
	return strings.Join(lines, "")
}

// inputsAt returns those of the attribute at a line of a file.
func inputsAt(tree *source.Tree, path string, line int) (inputs []input) {
	for scope := range static.Root(tree, nil).Scopes() {
		block := scope.BlockAt(filepath.Base(path), line)
		if scope.Dir != filepath.Dir(path) || block == nil {
			continue
		}
		at := site{scope: scope, block: block}
		for attr := range block.AllAttrs() {
			if attr.Range.Start.Line <= line && line <= attr.Range.End.Line {
				inputs = append(inputs, inputsOf(at, attr.Expr, nil, copied)...)
			}
		}
		for a := range arguments(at, block, nil) { // which know the iterators of dynamic blocks
			if r := a.expr.Range(); len(a.iterators) > 0 && r.Start.Line <= line && line <= r.End.Line {
				inputs = append(inputs, inputsOf(a.site, a.expr, nil, copied)...)
			}
		}
	}
	return inputs
}
