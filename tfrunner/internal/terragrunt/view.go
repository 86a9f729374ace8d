package terragrunt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// A View is the file system as Terragrunt is shown it: a temporary directory that has every file at its full path.
// Terragrunt's own files are copies, edited by [rewrite], and the rest are links. Stacks are generated in it.
//
// A view describes itself, so a directory in it can be given to [Read] in place of the checkout's.
type View struct {
	Command string   // that Terragrunt takes itself to be running: plan, apply or test
	MockAWS bool     // the get_aws functions give a mock's identity, and call nothing
	AsksAWS bool     // and some file may call one
	Units   []string // all that are in the repositories
	Stacks  []string // those that have been generated
	Applied []string // the units that hand their outputs to those that depend on them
	OneUnit bool     // it was made for one, as for Terragrunt's run without --all

	Files map[string][]string // of each unit that was surveyed, as in [Outline]

	root   string
	opened map[string]bool
	whole  int // the number of Units that are opened throughout
}

const (
	viewPrefix   = "tfrunner-view"
	viewManifest = ".tfrunner-view.json"
)

// Command returns the one that a sandbox stands for.
func Command(suite, planOnly bool) string {
	switch {
	case suite:
		return "test"
	case planOnly:
		return "plan"
	}
	return "apply"
}

// NewView returns a view of the repositories around dirs, which are absolute. The caller closes it.
func NewView(dirs []string, o Options) (*View, error) {
	root, err := os.MkdirTemp("", viewPrefix)
	if err != nil {
		return nil, err
	}
	root = fspath.Real(root) // as Git prints it
	v := &View{Command: cmp.Or(o.Command, Command(false, false)), MockAWS: o.mocksAWS(), root: root, opened: map[string]bool{}}
	v.OneUnit, v.Files = len(dirs) == 1 && !IsStack(dirs[0]), map[string][]string{}
	walked := map[string]bool{}
	for _, dir := range dirs {
		if top := topOf(dir); !walked[top] {
			walked[top], err = true, errors.Join(err, v.openShared(top))
		}
		err = errors.Join(err, v.open(dir))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("copy Terragrunt's files: %w", err), v.Close())
	}
	return v, nil
}

// Root returns the directory that holds the view.
func (v *View) Root() string { return v.root }

// Close removes the view.
func (v *View) Close() error { return os.RemoveAll(v.root) }

// Save writes down what [Read] needs to know of the view.
func (v *View) Save() error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(v.root, viewManifest), data, 0o600)
}

// viewAround returns the saved view that path is in, or nil.
func viewAround(path string) (*View, error) {
	for dir := range ancestors(path) {
		if !strings.HasPrefix(filepath.Base(dir), viewPrefix) {
			continue
		}
		if data, err := os.ReadFile(filepath.Join(dir, viewManifest)); err == nil {
			v := &View{root: dir}
			return v, json.Unmarshal(data, v)
		}
	}
	return nil, nil
}

// Path returns the place in the view of an absolute path.
func (v *View) Path(path string) string {
	return filepath.Join(v.root, path[len(filepath.VolumeName(path)):])
}

// original undoes [View.Path]. It returns any other path as it is.
func (v *View) original(path string) string {
	if rest, within := strings.CutPrefix(path, v.root); within {
		path, _ = filepath.Abs(rest) // which gives it a volume
	}
	return path
}

// IsGenerated reports whether a path lies in a generated stack, and so is to be found in the view alone.
func (v *View) IsGenerated(path string) bool {
	return slices.ContainsFunc(v.Stacks, func(stack string) bool { return fspath.Contains(stack, path) })
}

// onDisk returns where the file of an original path is.
func (v *View) onDisk(path string) string {
	if v.IsGenerated(path) {
		return v.Path(path)
	}
	return path
}

// restorePaths makes the paths in what Terragrunt printed the checkout's, but for those of generated files.
func (v *View) restorePaths(text string) string {
	var pairs []string
	for _, stack := range v.Stacks {
		generated := filepath.ToSlash(v.Path(stack))
		pairs = append(pairs, generated, generated)
	}
	return strings.NewReplacer(append(pairs, filepath.ToSlash(v.root), "")...).Replace(text)
}

// topOf returns the directory that holds all that the unit or stack in dir is likely to include:
// its Git repository, or else the highest with a file of Terragrunt's.
func topOf(dir string) string {
	top := dir
	home, _ := os.UserHomeDir()
	for above := range ancestors(dir) {
		if above == home || above == filepath.Clean(os.TempDir()) || above == filepath.Dir(above) {
			break
		}
		if exists(filepath.Join(above, ".git")) {
			return above
		}
		if names, _ := fs.Glob(os.DirFS(above), "*.hcl"); slices.ContainsFunc(names, isOwnFile) {
			top = above
		}
	}
	return top
}

// isOwnFile reports whether a file of this name may be in Terragrunt's language.
func isOwnFile(name string) bool {
	kind := filepath.Ext(strings.TrimSuffix(name, ".hcl"))
	return name == unitFile+".json" || filepath.Ext(name) == ".hcl" && !slices.Contains([]string{".lock", ".tftest", ".tofutest", ".tfmock", ".tflint"}, kind)
}

// isCache reports whether a directory of this name holds nothing that its user wrote.
func isCache(name string) bool {
	return slices.Contains([]string{".git", ".terraform", cacheDir, "node_modules"}, name)
}

// openShared opens each directory below top that has a file which units may include. The units it only lists, since there may be thousands.
func (v *View) openShared(top string) error {
	return fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // Terragrunt says so if it needs that
			return nil //nolint:nilerr
		case entry.IsDir() && isCache(entry.Name()):
			return fs.SkipDir
		case entry.Name() == unitFile || entry.Name() == unitFile+".json":
			v.Units = append(v.Units, filepath.Dir(filepath.Join(top, name)))
		case !entry.IsDir() && isOwnFile(entry.Name()):
			return v.open(filepath.Dir(filepath.Join(top, name)))
		}
		return nil
	})
}

// open makes dir a directory of the view's own, in place of a link, and fills it.
func (v *View) open(dir string) error {
	if v.opened[dir] {
		return nil
	}
	v.opened[dir] = true
	if parent := filepath.Dir(dir); parent != dir {
		if err := v.open(parent); err != nil {
			return err
		}
		if err := errors.Join(os.RemoveAll(v.Path(dir)), os.Mkdir(v.Path(dir), 0o700)); err != nil {
			return err
		}
	}
	entries, _ := os.ReadDir(dir) // an ancestor may be passable, and no more
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if copied, err := v.copyOwnFile(path, path); err != nil {
			return err
		} else if copied {
			continue
		}
		if err := os.Symlink(path, v.Path(path)); err != nil {
			return err
		}
	}
	return nil
}

// copyOwnFile writes the file from to the place of path in the view, rewritten. It reports false if it is not one of Terragrunt's.
func (v *View) copyOwnFile(from, path string) (bool, error) {
	if !isOwnFile(filepath.Base(path)) {
		return false, nil
	}
	if info, err := os.Stat(from); err != nil || !info.Mode().IsRegular() {
		return false, nil //nolint:nilerr // a link fails as the file does
	}
	text, err := os.ReadFile(from)
	if err != nil {
		return false, nil //nolint:nilerr // likewise
	}
	v.AsksAWS = v.AsksAWS || v.MockAWS && strings.Contains(string(text), "get_aws_")
	return true, os.WriteFile(v.Path(path), rewrite(text, path, v.MockAWS), 0o600)
}
