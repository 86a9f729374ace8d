package replica

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// A need is a path that the configuration may use.
type need struct {
	path   string
	extent extent
}

// needs lists the modules of tree and the paths that their text names. A module that
// surrounds the root, as in source = "../..", gives only its own files and what it names.
func needs(tree *source.Tree) []need {
	all := []need{{tree.Dir, everything}}
	evaluator := eval.New(tree)
	for m := range tree.Modules() {
		s, scope := &scanner{root: tree.Dir, module: m}, evaluator.Alone(m)
		for _, block := range m.Blocks {
			s.scanBlock(scope, block)
		}
		all = append(all, s.found...)
	}
	if tree.Suite != nil { // each of whose runs has variables and objects of its own
		read, _ := readNeeds(tree)
		all = append(all, read...)
	}
	return append(all, suiteVariableFiles(tree)...)
}

// suiteVariableFiles names those that the engine's test command loads by itself, and no other source can stand in for.
func suiteVariableFiles(tree *source.Tree) (files []need) {
	if tree.Suite == nil || tree.Suite.Dir == "." {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(filepath.Join(tree.Dir, tree.Suite.Dir)), "*.tfvars*") // the pattern is valid
	for _, name := range names {
		files = append(files, need{filepath.Join(tree.Dir, tree.Suite.Dir, name), everything})
	}
	return files
}

// A scanner looks for relative paths in the strings of one module.
type scanner struct {
	root   string
	module *source.Module
	top    string // of the copy, if the module is in one; other absolute paths are used as they are
	found  []need
}

func (s *scanner) scanBlock(scope *eval.Scope, block *source.Block) {
	if block.Type == "terraform" {
		return
	}
	for attr := range block.AllAttrs() {
		switch {
		case block.Type == "module" && attr == block.Attrs["source"] && source.IsLocal(block.Literal("source")):
			s.needModule(filepath.Join(s.module.Dir, strings.ReplaceAll(block.Literal("source"), `\`, "/")))
		case attr.Name == "description", attr.Name == "error_message":
		default:
			expr := source.Native(attr.Expr)
			if s.scan(scope, expr); attr.Name == "source_dir" { // of an archive, which would be short of files in silence
				s.needPath(scope.RelativeText(expr), everything)
			}
		}
	}
}

func (s *scanner) needModule(dir string) {
	if resolved, _ := filepath.EvalSymlinks(dir); fspath.Contains(resolved, s.root) {
		s.found = append(s.found, need{dir, topFiles})
	} else {
		s.found = append(s.found, need{dir, everything})
	}
}

// scan looks at each whole string in expr.
func (s *scanner) scan(scope *eval.Scope, expr hclsyntax.Expression) {
	seen := map[hclsyntax.Node]bool{}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			switch {
			case e.Name == "fileset" && len(e.Args) == 2:
				s.needMatches(scope.RelativeText(e.Args[0]), scope.RelativeText(e.Args[1]))
				seen[e.Args[0]] = true
			case e.Name == "abspath" && len(e.Args) == 1:
				seen[e.Args[0]] = seen[e]
			case e.Name == "basename" && len(e.Args) == 1: // a name, such as for a tag, reads nothing
				seen[e.Args[0]] = true
			}
		case *hclsyntax.TemplateExpr:
			for _, part := range e.Parts {
				seen[part] = true
			}
			if !seen[e] {
				s.needText(scope.RelativeText(e))
			}
		case *hclsyntax.ScopeTraversalExpr:
			if !seen[e] && e.Traversal.RootName() == "path" {
				s.needText(scope.RelativeText(e))
			}
		}
		return nil
	})
}

// needText treats text as a path, and each of its words as one too, since it may be a command.
func (s *scanner) needText(text string) {
	if !strings.Contains(text, "..") && !strings.Contains(text, ".tf") {
		return // what lies within the root module is copied anyway, but for state and variable files
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'=;|&<>()", r) })
	for _, word := range slices.Compact(append(words, text)) {
		s.needPath(word, nameOnly)
	}
}

// needMatches covers a call of fileset, which would be short of files in silence.
func (s *scanner) needMatches(dir, pattern string) {
	fixed := pattern[:strings.IndexAny(pattern+"*", "*?[{"+eval.Unknown)]
	around := topFiles
	if rest := pattern[len(fixed):]; strings.ContainsAny(rest, "/"+eval.Unknown) || strings.Contains(rest, "**") {
		around = everything
	}
	s.needPath(dir+"/"+fixed+eval.Unknown, around)
}

// needPath records the known start of a path. Of a directory that surrounds the
// root module it takes only the given extent, unless it is the scanned module's own.
func (s *scanner) needPath(text string, around extent) {
	known, _, partial := strings.Cut(text, eval.Unknown)
	if partial {
		known = known[:strings.LastIndex(known, "/")+1]
	}
	path := fspath.From(s.root, known)
	if known == "" || filepath.IsAbs(known) && (s.top == "" || !fspath.Contains(s.top, path)) {
		return
	}
	if fspath.Contains(path, s.root) && (path != s.module.Dir || around != nameOnly) {
		s.found = append(s.found, need{path, around})
		return
	}
	parent := need{filepath.Dir(path), nameOnly} // for a file that is yet to be written
	if fspath.Contains(s.module.Dir, parent.path) && !fspath.Contains(parent.path, s.root) {
		parent.extent = everything // a script of the module's may use the files beside it
	}
	s.found = append(s.found, need{path, everything}, parent)
}
