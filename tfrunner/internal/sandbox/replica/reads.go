package replica

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

const (
	maxPath   = 4096   // the length from which a string is no path
	maxPasses = 10_000 // that are followed through the loops around one read, or around one call of a module
)

// Supplement adds to the copy the outside paths that its modules read. The scope is that of the copy's root module, and
// original is the directory that it was copied from. Files that are in the copy stay as they are, and it never enters
// the directory avoid. Planned says that the scope knows all that a plan does, so a path that is still not known may be any that fits.
// It returns the files that it wrote, relative to Top, and whether every path was known.
func (r Replica) Supplement(root *eval.Scope, original, avoid string, planned bool) (written []string, known bool, _ error) {
	c := r.newCopier(root.Module, original, avoid)
	c.keep = true
	open := nameOnly
	if planned {
		open = everything
	}
	all, known := follow(root, r.Top, open)
	for _, n := range all {
		relative, err := filepath.Rel(root.Dir, n.path)
		if err != nil || filepath.IsLocal(relative) {
			continue // the root module is there already
		}
		if err := c.copy(filepath.Join(original, relative), n.extent); err != nil {
			return nil, false, err
		}
	}
	return c.written, known, nil
}

// A read is a place where a module reads a path.
type read struct {
	flow.Site
	path     hcl.Expression
	pattern  hcl.Expression // of fileset
	archive  bool           // it takes all that is below the path
	template bool           // the file may read others
}

func readsOf(scope *eval.Scope) (reads []read) {
	for _, block := range scope.Blocks {
		top := flow.Site{Scope: scope, Block: block}
		if dir := block.Attrs["source_dir"]; dir != nil {
			reads = append(reads, read{Site: top, path: dir.Expr, archive: true})
		}
		for at, expr := range top.Expressions() {
			switch call, _ := expr.(*hclsyntax.FunctionCallExpr); {
			case call == nil || len(call.Args) == 0:
			case call.Name == "fileset" && len(call.Args) == 2:
				reads = append(reads, read{Site: at, path: call.Args[0], pattern: call.Args[1]})
			case call.Name == "templatefile" || strings.HasPrefix(call.Name, "file"):
				reads = append(reads, read{Site: at, path: call.Args[0], template: call.Name == "templatefile"})
			}
		}
	}
	return reads
}

var readsFiles = regexp.MustCompile(`file\w*\(`)

// needRead records what a read takes in a scope, and reports whether its path is known there.
// If it is not, and starts in a directory around the root module, that is taken to the extent open.
func (s *scanner) needRead(r read, in *eval.Scope, open extent) (known bool) {
	if _, fails := in.Try(r.path); fails != nil { // as on a null, in a branch that is not taken
		open = nameOnly
	}
	path := in.RelativeText(r.path)
	switch known = !strings.Contains(path, eval.Unknown); {
	case r.archive:
		s.needPath(path, everything)
	case !known:
		s.needPath(path, open)
	case r.pattern == nil:
		s.needPath(path, nameOnly)
	}
	if r.template && known {
		if text := in.Text(&hclsyntax.FunctionCallExpr{Name: "file", Args: []hclsyntax.Expression{source.Native(r.path)}}); readsFiles.MatchString(text) {
			s.needText(text)
		}
	}
	if r.pattern != nil {
		s.needMatches(path, in.RelativeText(r.pattern))
	}
	return known && (r.pattern == nil || !strings.Contains(in.RelativeText(r.pattern), eval.Unknown))
}

// readNeeds lists what the modules may read whatever their variables, and reports whether the start of every path is known.
func readNeeds(tree *source.Tree) (all []need, complete bool) {
	evaluator, complete := eval.New(tree), true
	for m := range tree.Modules() {
		for _, r := range readsOf(evaluator.Alone(m)) {
			s := &scanner{root: tree.Dir, module: m}
			s.needRead(r, r.Scope, everything)
			all, complete = append(all, s.found[:min(1, len(s.found))]...), complete && s.found != nil
		}
	}
	return all, complete
}

// A follower evaluates the reads in each instance of each module.
type follower struct {
	scanner
	reads   map[*source.Module][]read
	open    extent // see needRead
	unknown bool   // some path was
}

// follow lists the paths in the root module's variables, and those that each call of a module reads.
// It reports whether all of the latter are known. Top is that of the copy that root is in, if it is in one.
func follow(root *eval.Scope, top string, open extent) (all []need, known bool) {
	var given []string
	for _, v := range root.OfType("variable") {
		given = append(given, eval.Strings(root.Named(v.Ref()))...)
	}
	given = slices.DeleteFunc(given, func(text string) bool { return len(text) >= maxPath || !strings.Contains(text, "..") })
	f := follower{scanner: scanner{root: root.Dir, top: top}, reads: map[*source.Module][]read{}, open: open}
	for scope := range root.Scopes() {
		if _, seen := f.reads[scope.Module]; seen {
			continue
		}
		f.module, f.reads[scope.Module] = scope.Module, readsOf(scope)
		dir, _ := filepath.Rel(root.Dir, scope.Dir)
		for _, path := range given { // for those that reach a read by a way that is not followed
			f.needPath(filepath.ToSlash(dir)+"/"+path, nameOnly)
		}
	}
	f.instance(root)
	return f.found, !f.unknown
}

// instance follows the reads in one instance of a module, and in each instance of those below it.
func (f *follower) instance(scope *eval.Scope) {
	f.module = scope.Module
	for _, r := range f.reads[scope.Module] {
		left := maxPasses
		for _, in := range scope.Instances(r.Block, maxPasses) {
			f.pass(r, in, r.Loops, &left)
		}
	}
	for _, call := range scope.OfType("module") {
		child := scope.Calls[call.Labels[0]]
		if child != nil && slices.ContainsFunc(slices.Collect(child.Modules()), func(m *source.Module) bool { return f.reads[m] != nil }) {
			for _, in := range scope.Instances(call, maxPasses) {
				f.instance(in.Enter(call))
			}
		}
	}
}

// pass records a read in each pass through the loops around it. One that knows no symbol stands for those that are not known, or not left.
func (f *follower) pass(r read, scope *eval.Scope, loops []*hclsyntax.ForExpr, left *int) {
	if *left--; len(loops) == 0 {
		f.unknown = !f.needRead(r, scope, f.open) || f.unknown
		return
	}
	e := loops[0]
	over := scope.Value(e.CollExpr)
	iterable := over.IsKnown() && !over.IsNull() && over.CanIterateElements()
	if iterable {
		for it := over.ElementIterator(); *left > 0 && it.Next(); {
			key, value := it.Element()
			f.pass(r, scope.With(e.KeyVar, key).With(e.ValVar, value), loops[1:], left)
		}
	}
	if !iterable || *left <= 0 {
		f.pass(r, flow.Site{Scope: scope}.Within(e).Scope, loops[1:], left)
	}
}
