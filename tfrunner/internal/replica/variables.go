package replica

import (
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/static"
)

// maxPath is the length from which a string is no path.
const maxPath = 4096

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
	reads := map[*source.Module][]func(*scanner){}
	for scope := range root.Scopes() {
		s := newScanner(root.Dir, scope.Module)
		s.scope = scope
		if _, seen := reads[scope.Module]; !seen {
			reads[scope.Module] = readsOf(scope.Module)
			for _, path := range given { // for those that reach a read by way of for_each or the like
				s.needPath(s.referenceText("path", "module")+"/"+path, nameOnly)
			}
		}
		for _, read := range reads[scope.Module] {
			read(s)
		}
		all = append(all, s.found...)
	}
	return all
}

// readsOf returns, for each place where a module reads a path, a function that records the path.
func readsOf(m *source.Module) (reads []func(*scanner)) {
	add := func(path hclsyntax.Expression, around extent) {
		reads = append(reads, func(s *scanner) { s.needPath(s.text(path), around) })
	}
	visit := func(node hclsyntax.Node) hcl.Diagnostics { //nolint:unparam // the signature is HCL's
		switch call, _ := node.(*hclsyntax.FunctionCallExpr); {
		case call == nil || len(call.Args) == 0:
		case call.Name == "fileset" && len(call.Args) == 2:
			reads = append(reads, func(s *scanner) { s.needMatches(s.text(call.Args[0]), s.text(call.Args[1])) })
		case call.Name == "templatefile" || strings.HasPrefix(call.Name, "file"):
			add(call.Args[0], nameOnly)
		}
		return nil
	}
	for _, block := range m.Blocks {
		for attr := range block.AllAttrs() {
			for _, expr := range static.Native(attr.Expr) {
				_ = hclsyntax.VisitAll(expr, visit)
				if attr.Name == "source_dir" {
					add(expr, everything)
				}
			}
		}
	}
	return reads
}
