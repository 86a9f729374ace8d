package initcache

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A call is a module block whose source is not a constant local path.
type call struct {
	Key      string
	Source   string
	Version  string
	Computed bool // the source or version is an expression
}

func remoteCalls(tree *source.Tree) []call {
	var calls []call
	for parent := range tree.All() {
		for _, b := range parent.OfType("module") {
			c := call{Key: childKey(parent, b), Source: b.Literal("source"), Version: b.Literal("version")}
			c.Computed = isComputed(b, "source") || isComputed(b, "version")
			if c.Computed || !source.IsLocal(c.Source) {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

func isComputed(b *source.Block, name string) bool {
	return b.Attrs[name] != nil && (b.Literal(name) == "" || len(b.Attrs[name].Expr.Variables()) > 0)
}

func childKey(parent *source.Tree, b *source.Block) string {
	return strings.TrimPrefix(parent.Key+"."+b.Labels[0], ".")
}

var (
	exactVersion = regexp.MustCompile(`^\s*=?\s*v?\d+\.\d+\.\d+[-+\w.]*\s*$`)
	commit       = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// pinned reports whether the call always gives the same files. A tag may be moved, and looks like a branch.
func (c call) pinned() bool {
	_, text, _ := strings.Cut(c.Source, "?")
	query, _ := url.ParseQuery(text)
	checksum := query.Get("checksum")
	return !c.Computed && (exactVersion.MatchString(c.Version) || commit.MatchString(query.Get("ref")) ||
		checksum != "" && !strings.HasPrefix(checksum, "file:") || strings.HasPrefix(query.Get("digest"), "sha256:"))
}

// localModules returns the manifest's lines for the root, and for the modules that it reaches by local paths alone.
func localModules(root *source.Tree) []source.Installed {
	var modules []source.Installed
	var visit func(t *source.Tree, from, dir string)
	visit = func(t *source.Tree, from, dir string) {
		if filepath.Join(root.Dir, dir) != t.Dir { // it is reached through a link, which Terraform resolves
			dir, _ = filepath.Rel(root.Dir, t.Dir)
		}
		modules = append(modules, source.Installed{Key: t.Key, Source: from, Dir: filepath.ToSlash(dir)})
		for _, b := range t.OfType("module") {
			if from := b.Literal("source"); source.IsLocal(from) && !isComputed(b, "source") {
				visit(t.Calls[b.Labels[0]], from, filepath.Join(dir, strings.ReplaceAll(from, `\`, "/")))
			}
		}
	}
	visit(root, "", ".")
	return modules
}

func localKeys(root *source.Tree) map[string]bool {
	keys := map[string]bool{}
	for _, m := range localModules(root) {
		keys[m.Key] = true
	}
	return keys
}

// writeManifest lists the local modules, and those of cached that belong to the remote calls.
// The rest of cached are the local modules of whichever directory filled the cache.
func (j *job) writeManifest(cached []source.Installed) error {
	if len(j.Tree.Calls) == 0 {
		return nil
	}
	calls := remoteCalls(j.Tree)
	cached = slices.DeleteFunc(cached, func(m source.Installed) bool {
		return !slices.ContainsFunc(calls, func(c call) bool { return strings.HasPrefix(m.Key+".", c.Key+".") })
	})
	return source.WriteManifest(j.modulesPath(), append(localModules(j.Tree), cached...))
}
