package replica

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

const (
	maxPath   = 4096   // the length from which a string is no path
	maxPasses = 10_000 // that are followed through the loops around one read, or around one call of a module
)

// Supplement adds to the copy the outside paths that variables lead to. The scope is that of the copy's root
// module, and original is the directory that it was copied from. Files that are in the copy stay as they are.
// It never enters the directory avoid. It returns the files that it wrote, relative to Top.
func (r Replica) Supplement(root *eval.Scope, original, avoid string) ([]string, error) {
	c := r.newCopier(root.Module, original, avoid)
	c.keep = true
	for _, n := range variableNeeds(root) {
		relative, err := filepath.Rel(root.Dir, n.path)
		if err != nil || filepath.IsLocal(relative) {
			continue // the root module is there already
		}
		if err := c.copy(filepath.Join(original, relative), n.extent); err != nil {
			return nil, err
		}
	}
	return c.written, nil
}

// variableNeeds lists the paths in the root module's variables, and those that each call of a module reads.
func variableNeeds(root *eval.Scope) (all []need) {
	var given []string
	for _, v := range root.OfType("variable") {
		for _, text := range eval.Strings(root.Named(v.Ref())) {
			if len(text) < maxPath && strings.Contains(text, "..") {
				given = append(given, text)
			}
		}
	}
	reads := map[*source.Module][]read{}
	for scope := range root.Scopes() {
		if _, seen := reads[scope.Module]; seen {
			continue
		}
		reads[scope.Module] = readsOf(scope)
		s := newScanner(root.Dir, scope.Module)
		for _, path := range given { // for those that reach a read by a way that is not followed
			s.needPath(s.pathText(hcl.TraverseAttr{Name: "module"})+"/"+path, nameOnly)
		}
		all = append(all, s.found...)
	}
	return append(all, readNeeds(root.Dir, root, reads)...)
}

// readNeeds lists the paths that a scope reads, and each instance of the modules below it.
func readNeeds(root string, scope *eval.Scope, reads map[*source.Module][]read) []need {
	s := newScanner(root, scope.Module)
	for _, r := range reads[scope.Module] {
		left := maxPasses
		for _, in := range instances(scope, r.Block) {
			s.pass(in, r.Loops, r.record, &left)
		}
	}
	for _, call := range scope.OfType("module") {
		child := scope.Calls[call.Labels[0]]
		if child != nil && slices.ContainsFunc(slices.Collect(child.Modules()), func(m *source.Module) bool { return reads[m] != nil }) {
			for _, in := range instances(scope, call) {
				s.found = append(s.found, readNeeds(root, in.Enter(call), reads)...)
			}
		}
	}
	return s.found
}

// instances returns those of a block. Before them comes one that stands for all, which finds the known start of a path.
func instances(scope *eval.Scope, b *source.Block) []*eval.Scope {
	if b.Repetition() == nil {
		return []*eval.Scope{scope}
	}
	return append([]*eval.Scope{scope.Any(b)}, scope.Instances(b, maxPasses)...)
}

// pass records a read in each pass through the loops around it, while any are left. The first knows none of their symbols.
func (s *scanner) pass(scope *eval.Scope, loops []*hclsyntax.ForExpr, record func(*scanner), left *int) {
	if *left--; len(loops) == 0 {
		s.scope = scope
		record(s)
		return
	}
	e := loops[0]
	s.pass(scope.With(e.KeyVar, cty.DynamicVal).With(e.ValVar, cty.DynamicVal), loops[1:], record, left)
	if over := scope.Value(e.CollExpr); over.IsKnown() && !over.IsNull() && over.CanIterateElements() {
		for it := over.ElementIterator(); *left > 0 && it.Next(); {
			key, value := it.Element()
			s.pass(scope.With(e.KeyVar, key).With(e.ValVar, value), loops[1:], record, left)
		}
	}
}

// A read is a place where a module reads a path.
type read struct {
	flow.Site
	record func(*scanner)
}

func readsOf(scope *eval.Scope) (reads []read) {
	for _, block := range scope.Blocks {
		top := flow.Site{Scope: scope, Block: block}
		if dir := block.Attrs["source_dir"]; dir != nil {
			reads = append(reads, read{top, func(s *scanner) { s.needPath(s.text(source.Native(dir.Expr)), everything) }})
		}
		for at, expr := range top.Expressions() {
			switch call, _ := expr.(*hclsyntax.FunctionCallExpr); {
			case call == nil || len(call.Args) == 0:
			case call.Name == "fileset" && len(call.Args) == 2:
				reads = append(reads, read{at, func(s *scanner) { s.needMatches(s.text(call.Args[0]), s.text(call.Args[1])) }})
			case call.Name == "templatefile" || strings.HasPrefix(call.Name, "file"):
				reads = append(reads, read{at, func(s *scanner) { s.needPath(s.text(call.Args[0]), nameOnly) }})
			}
		}
	}
	return reads
}
