package replica

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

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
	for m := range tree.Modules() {
		s := newScanner(tree.Dir, m)
		for _, block := range m.Blocks {
			s.scanBlock(block)
		}
		all = append(all, s.found...)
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

const (
	unknown = "\x00" // stands for a part of a string that is known only at run time
	maxText = 64 << 10
)

// A scanner looks for relative paths in the strings of one module.
type scanner struct {
	root   string
	module *source.Module
	texts  map[string]string // of locals, by name
	scope  *eval.Scope       // of the expression that is being read; nil until the variables are known
	found  []need
}

func newScanner(root string, m *source.Module) *scanner {
	return &scanner{root: root, module: m, texts: map[string]string{}}
}

func (s *scanner) scanBlock(block *source.Block) {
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
			if s.scan(expr); attr.Name == "source_dir" { // of an archive, which would be short of files in silence
				s.needPath(s.text(expr), everything)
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
func (s *scanner) scan(expr hclsyntax.Expression) {
	seen := map[hclsyntax.Node]bool{}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			switch {
			case e.Name == "fileset" && len(e.Args) == 2:
				s.needMatches(s.text(e.Args[0]), s.text(e.Args[1]))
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
				s.needText(s.text(e))
			}
		case *hclsyntax.ScopeTraversalExpr:
			if !seen[e] && e.Traversal.RootName() == "path" {
				s.needText(s.text(e))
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
	fixed := pattern[:strings.IndexAny(pattern+"*", "*?[{"+unknown)]
	around := topFiles
	if rest := pattern[len(fixed):]; strings.ContainsAny(rest, "/"+unknown) || strings.Contains(rest, "**") {
		around = everything
	}
	s.needPath(dir+"/"+fixed+unknown, around)
}

// needPath records the known start of a path. Of a directory that surrounds the
// root module it takes only the given extent, unless it is the scanned module's own.
func (s *scanner) needPath(text string, around extent) {
	known, _, partial := strings.Cut(text, unknown)
	if partial {
		known = known[:strings.LastIndex(known, "/")+1]
	}
	if known == "" || filepath.IsAbs(known) {
		return
	}
	path := filepath.Join(s.root, known)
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

// text returns as much of a string as is known without running Terraform.
func (s *scanner) text(expr hclsyntax.Expression) string {
	if s.scope != nil {
		if value := s.scope.Value(expr); value.Type() == cty.String {
			if texts := eval.Strings(value); len(texts) == 1 && !filepath.IsAbs(texts[0]) {
				return texts[0]
			}
		}
	}
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if e.Val.Type() == cty.String {
			return e.Val.AsString()
		}
	case *hclsyntax.TemplateExpr:
		var b strings.Builder
		for _, part := range e.Parts {
			if b.WriteString(s.text(part)); b.Len() > maxText {
				return unknown
			}
		}
		return b.String()
	case *hclsyntax.TemplateWrapExpr:
		return s.text(e.Wrapped)
	case *hclsyntax.FunctionCallExpr:
		return s.callText(e)
	case *hclsyntax.ScopeTraversalExpr:
		if ref := source.RefOf(e.Traversal); ref.Kind == "local" && len(ref.Rest) == 0 {
			return s.localText(ref.Name)
		} else if ref.Kind == "path" && len(ref.Rest) == 1 {
			return s.pathText(ref.Rest[0])
		}
	}
	return unknown
}

func (s *scanner) callText(call *hclsyntax.FunctionCallExpr) string {
	switch {
	case call.Name == "abspath" && len(call.Args) == 1:
		return s.text(call.Args[0])
	case call.Name == "dirname" && len(call.Args) == 1:
		return s.text(call.Args[0]) + "/.."
	}
	return unknown
}

func (s *scanner) pathText(step hcl.Traverser) string {
	if attr, _ := step.(hcl.TraverseAttr); attr.Name != "module" {
		return "."
	}
	relative, _ := filepath.Rel(s.root, s.module.Dir)
	return filepath.ToSlash(relative)
}

func (s *scanner) localText(name string) string {
	if _, started := s.texts[name]; !started {
		s.texts[name] = unknown // ends a cycle
		if local := s.module.Locals[name]; local != nil {
			s.texts[name] = s.text(source.Native(local.Expr))
		}
	}
	return s.texts[name]
}
