package reads

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/git"
)

// A binder collects paths into a binding.
type binder struct {
	Binding
	root    string          // the root module's directory
	top     string          // the repository's, or else the same
	modules map[string]bool // the directories of all the modules
	read    map[string]bool // the scripts whose words have been followed
	err     error
}

func newBinder(tree *source.Tree) *binder {
	root := tree.Dir
	b := &binder{Binding: Binding{Files: map[string]string{}, Dirs: map[string]bool{}}, root: root, top: cmp.Or(git.Top(root), root), modules: map[string]bool{}, read: map[string]bool{}}
	for m := range tree.Modules() {
		b.modules[m.Dir] = true
	}
	return b
}

// A location is a path, and the name by which another checkout finds the same file.
type location struct {
	path, name string
}

// locate resolves a path that is used in the directory base.
func (b *binder) locate(base, text string) location {
	path := fspath.From(base, text)
	if relative, err := filepath.Rel(b.root, path); err == nil && (!filepath.IsAbs(text) || fspath.Contains(b.top, path)) {
		return location{path, filepath.ToSlash(relative)}
	}
	return location{path, filepath.ToSlash(path)}
}

func (l location) below(name string) location {
	return location{filepath.Join(l.path, name), filepath.ToSlash(filepath.Join(l.name, name))}
}

func (b *binder) file(l location) {
	if b.Files[l.name] == "" {
		sum, err := digest(l.path)
		b.Files[l.name], b.err = sum, errors.Join(b.err, err)
	}
}

// directory binds every file below l. One that holds the root module may gain files, since plans and reports are saved there.
func (b *binder) directory(l location, whole bool) {
	if _, done := b.Dirs[l.name]; done && !whole || b.Dirs[l.name] {
		return
	}
	files, err := list(l.path, whole)
	b.err = errors.Join(b.err, err)
	for _, name := range files {
		b.file(l.below(name))
	}
	if !fspath.Contains(l.path, b.root) {
		b.Dirs[l.name] = whole
	}
}

// chartParts are what Helm reads of a chart by itself.
var chartParts = []string{"Chart.yaml", "Chart.lock", "values.yaml", "values.schema.json", ".helmignore", "templates", "charts", "crds", "files"}

// content binds what is sure to be read if it exists: a file, a chart or a directory.
func (b *binder) content(l location) {
	info, err := os.Stat(l.path)
	_, noChart := os.Stat(filepath.Join(l.path, "Chart.yaml"))
	switch outside := filepath.IsAbs(l.name); {
	case err != nil && outside: // most often a path on the machine that is deployed to
	case err != nil || info.Mode().IsRegular():
		b.file(l)
	case !info.IsDir():
	case noChart == nil && fspath.Contains(l.path, b.root):
		for _, part := range chartParts {
			b.content(l.below(part))
		}
	case noChart == nil || !outside:
		b.directory(l, noChart != nil)
	}
}

var (
	// credential matches the names of files that two jobs may well differ in.
	credential = regexp.MustCompile(`(?i)kube/?config|credentials|\.(pem|netrc)$|(^|/)id_(rsa|ecdsa|ed25519)$`)
	// terraformSource matches what the saved plan has a copy of.
	terraformSource = regexp.MustCompile(`\.(tf|tofu|tfvars)(\.json)?$`)
)

// mention binds what a text may be the path of, if that is there and belongs to the repository. It reports whether that is a file.
func (b *binder) mention(l location, mayBeDir bool) bool {
	base := filepath.Base(l.path)
	if filepath.IsAbs(l.name) || bookkeeping.MatchString(base) || clutter.MatchString(base) || credential.MatchString(l.name) || terraformSource.MatchString(base) {
		return false
	}
	switch info, err := os.Stat(l.path); {
	case err != nil:
	case info.Mode().IsRegular():
		b.file(l)
		return true
	case info.IsDir() && mayBeDir && !fspath.Contains(l.path, b.root) && !b.modules[l.path]: // path.module alone names nothing to read
		b.directory(l, false)
	}
	return false
}

// expand returns the paths that a text may stand for in the directory base. A name of which nothing is known stands for none,
// unless it is in a directory of its own.
func (b *binder) expand(base, text string) (all []location) {
	if !strings.Contains(text, eval.Unknown) && !strings.Contains(text, "*") {
		return []location{b.locate(base, text)}
	}
	pattern := strings.ReplaceAll(text, eval.Unknown, "*")
	if dir, name := filepath.Split(pattern); strings.Trim(name, "*") == "" && (strings.Contains(dir, "*") || fspath.Contains(fspath.From(base, dir), b.root)) {
		return nil
	}
	escaped := strings.NewReplacer("[", "[[]", "?", "[?]")
	matches, _ := filepath.Glob(fspath.From(escaped.Replace(base), escaped.Replace(pattern))) // the pattern is valid
	for _, path := range matches {
		if relative, err := filepath.Rel(base, path); err == nil && !filepath.IsAbs(text) {
			path = relative
		}
		all = append(all, b.locate(base, path))
	}
	return all
}

var (
	word        = regexp.MustCompile("[>;|&\n]|[^\\s\"'`=;|&<>(),]+")
	quoted      = regexp.MustCompile(`"([^"\n]*)"|'([^'\n]*)'`)
	comment     = regexp.MustCompile(`(?m)^\s*#.*`)
	ownDir      = regexp.MustCompile(`^(\$[\w{}%/*]*?}|\$\w+)?/`) // as in $DIR/lib.sh, or what follows $(dirname $0)
	writers     = []string{">", "-o", "--output", "tee", "touch", "mkdir", "rm"}
	takesDir    = []string{"cd", "-f", "-k", "-C"}
	scriptNames = regexp.MustCompile(`\.(sh|bash|py|rb|pl|js|ps1|bat|cmd)$|^Makefile$`)
)

// command binds the files that the words of a command name in the directory dir, and in turn those that its scripts name.
// The command is the text of script, unless that is "".
func (b *binder) command(text, dir, script string) {
	text = comment.ReplaceAllString(text, "")
	words := word.FindAllString(text, -1)
	for _, match := range quoted.FindAllStringSubmatch(text, -1) { // a path may have spaces
		if inner := match[1] + match[2]; strings.Contains(inner, " ") {
			words = append(words, ";", inner)
		}
	}
	previous := ""
	for _, w := range words {
		writing, mayBeDir := slices.Contains(writers, previous), strings.Contains(w, "/") || slices.Contains(takesDir, previous)
		if !writing || !strings.HasPrefix(w, "-") { // as in mkdir -p
			previous = w
		}
		if writing || len(w) > maxPath {
			continue
		}
		candidates := b.expand(dir, w)
		if l := b.locate(dir, w); script == "" && scriptNames.MatchString(w) && !strings.Contains(w, eval.Unknown) && !filepath.IsAbs(l.name) {
			b.file(l) // so that a script cannot turn up after the review
		}
		if w == "make" {
			candidates = append(candidates, b.locate(dir, "Makefile"))
		}
		if beside := ownDir.ReplaceAllString(w, ""); script != "" { // or a module that it imports
			candidates = append(candidates, b.locate(filepath.Dir(script), beside), b.locate(filepath.Dir(script), beside+filepath.Ext(script)))
		}
		for _, l := range candidates {
			if b.mention(l, mayBeDir) {
				b.script(l, dir)
			}
		}
	}
}

const (
	maxPath   = 4096
	maxScript = 1 << 20
)

// script follows the words of a file that a command in dir names, if it is a script.
func (b *binder) script(l location, dir string) {
	if info, err := os.Stat(l.path); err != nil || info.Size() > maxScript || b.read[l.path] {
		return
	}
	b.read[l.path] = true
	text, _ := os.ReadFile(l.path) // its digest has failed likewise
	if bytes.HasPrefix(text, []byte("#!")) || scriptNames.MatchString(filepath.Base(l.path)) {
		b.command(string(text), dir, l.path)
	}
}
