package replica

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
)

const (
	maxPath   = 4096   // the length from which a string is no path
	maxPasses = 10_000 // that are followed through the loops around one read, or around one call of a module
)

// Supplement adds to the copy the outside paths that variables lead to. The scope is that of the copy's root
// module, and original is the directory that it was copied from. Files that are in the copy stay as they are.
// It never enters the directory avoid. It returns the files that it wrote, relative to Top.
func (r Replica) Supplement(root *static.Scope, original, avoid string) ([]string, error) {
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
func variableNeeds(root *static.Scope) (all []need) {
	var given []string
	for _, v := range root.OfType("variable") {
		for _, text := range static.Strings(root.Named("var", v.Labels[0])) {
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
		reads[scope.Module] = readsOf(scope.Module)
		s := newScanner(root.Dir, scope.Module)
		for _, path := range given { // for those that reach a read by a way that is not followed
			s.needPath(s.referenceText("path", "module")+"/"+path, nameOnly)
		}
		all = append(all, s.found...)
	}
	return append(all, readNeeds(root.Dir, root, reads)...)
}

// readNeeds lists the paths that a scope reads, and each instance of the modules below it.
func readNeeds(root string, scope *static.Scope, reads map[*source.Module][]read) []need {
	s := newScanner(root, scope.Module)
	s.scope = scope
	for _, r := range reads[scope.Module] {
		for s.symbols = range passes(scope, r.loops) {
			r.record(s)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(scope.Calls)) {
		child := scope.Child(name)
		if child == nil || !slices.ContainsFunc(slices.Collect(child.Modules()), func(m *source.Module) bool { return reads[m] != nil }) {
			continue
		}
		for symbols := range passes(scope, static.BlockLoops(child.Call)) {
			s.found = append(s.found, readNeeds(root, child.Instance(symbols), reads)...)
		}
	}
	return s.found
}

// passes yields the symbols of the first passes through loops. Before those it yields none, which finds the known start of a path.
func passes(scope *static.Scope, loops []static.Loop) iter.Seq[static.Symbols] {
	return func(yield func(static.Symbols) bool) {
		if len(loops) > 0 && !yield(nil) {
			return
		}
		count := 0
		for symbols := range scope.Iterations(loops) {
			if count++; count > maxPasses || !yield(symbols) {
				return
			}
		}
	}
}

// A read is a place where a module reads a path.
type read struct {
	loops  []static.Loop // around it, the outermost first
	record func(*scanner)
}

func readsOf(m *source.Module) (reads []read) {
	for _, block := range m.Blocks {
		reads = append(reads, readsIn(block, nil)...)
	}
	return reads
}

func readsIn(block *source.Block, outer []static.Loop) (reads []read) {
	var own []static.Loop
	if block.Type != "locals" { // where count is a name like any other
		own = static.BlockLoops(block)
	}
	inner := slices.Concat(outer, own)
	for name, attr := range block.Attrs {
		loops := inner
		if name == "for_each" || name == "count" {
			loops = outer
		}
		for _, expr := range static.Native(attr.Expr) {
			reads = append(reads, readsInExpression(expr, loops)...)
			if name == "source_dir" {
				reads = append(reads, read{loops, func(s *scanner) { s.needPath(s.text(expr), everything) }})
			}
		}
	}
	for _, nested := range block.Blocks {
		reads = append(reads, readsIn(nested, inner)...)
	}
	return reads
}

func readsInExpression(expr hclsyntax.Expression, outer []static.Loop) (reads []read) {
	var fors []*hclsyntax.ForExpr // met so far, so parents first
	add := func(call *hclsyntax.FunctionCallExpr, record func(*scanner)) {
		loops, at := slices.Clone(outer), call.Range().Start.Byte
		for _, e := range fors {
			if e.Range().ContainsOffset(at) && !e.CollExpr.Range().ContainsOffset(at) {
				loops = append(loops, static.ForLoop(e))
			}
		}
		reads = append(reads, read{loops, record})
	}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if e, ok := node.(*hclsyntax.ForExpr); ok {
			fors = append(fors, e)
		}
		switch call, _ := node.(*hclsyntax.FunctionCallExpr); {
		case call == nil || len(call.Args) == 0:
		case call.Name == "fileset" && len(call.Args) == 2:
			add(call, func(s *scanner) { s.needMatches(s.text(call.Args[0]), s.text(call.Args[1])) })
		case call.Name == "templatefile" || strings.HasPrefix(call.Name, "file"):
			add(call, func(s *scanner) { s.needPath(s.text(call.Args[0]), nameOnly) })
		}
		return nil
	})
	return reads
}
