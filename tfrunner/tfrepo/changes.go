package tfrepo

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/git"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Changes are the differences between a work tree and an earlier commit. What they cannot tell counts as
// changed, and for nil Changes everything does. They are safe for concurrent use.
type Changes struct {
	// Unknown, if set, is why nothing can be told: there is no repository, or a shallow clone lacks the merge base.
	Unknown error

	top, base string
	changed   []string // absolute, as are the rest
	untracked []string
	ignored   []string // files, and whole directories
	shared    []string
}

// ChangedSince compares the work tree around dir, with its untracked files, to the merge base of ref and HEAD.
// The shared files are those that every module is run with, such as rules. It fails if ref names no commit.
func ChangedSince(ctx context.Context, dir, ref string, shared ...string) (*Changes, error) {
	top, err := git.Line(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return &Changes{Unknown: err}, ctx.Err()
	}
	commit, err := git.Commit(ctx, top, ref)
	if err != nil {
		return nil, err
	}
	c := &Changes{top: realPath(top), shared: slices.Clone(shared)}
	if c.base, err = git.Line(ctx, top, "merge-base", commit, "HEAD"); err != nil {
		return &Changes{Unknown: fmt.Errorf("%s and HEAD have no commit in common, as in a shallow clone: %w", ref, err)}, ctx.Err()
	}
	if c.changed, err = c.list(ctx, "diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", c.base, "--"); err != nil {
		return nil, err
	}
	if c.untracked, err = c.list(ctx, "ls-files", "-z", "--others", "--exclude-standard"); err != nil {
		return nil, err
	}
	c.changed = append(c.changed, c.untracked...)
	c.ignored, err = c.list(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory")
	return c, err
}

func (c *Changes) list(ctx context.Context, args ...string) ([]string, error) {
	paths, err := git.Names(ctx, c.top, args...)
	for i, name := range paths {
		paths[i] = filepath.Join(c.top, name)
	}
	return paths, err
}

// Affect reports whether the changes may alter what a sandbox of cfg does. They do if they touch the module's files,
// its local modules, the outside paths that these name, or its variable files.
func (c *Changes) Affect(ctx context.Context, cfg tfrunner.Config) bool {
	if c == nil || c.Unknown != nil || cfg.FS != nil || slices.ContainsFunc(c.shared, c.touch) {
		return true
	}
	for _, s := range cfg.Vars {
		if file, ok := s.(tfvars.File); ok && c.touch(string(file)) {
			return true
		}
	}
	return terragrunt.IsUnit(cfg.Dir) || c.affectModule(cfg)
}

var (
	// settings matches the files that Terraform loads without being told to.
	settings = regexp.MustCompile(`(\.(tf|tofu|auto\.tfvars)|^terraform\.tfvars)(\.json)?$|\.(tftest|tofutest|tfmock)\.(hcl|json)$`)
	// engineChoice matches the files by which version managers choose the engine.
	engineChoice = regexp.MustCompile(`^(\.(terraform|opentofu|terragrunt)-version|\.tool-versions|\.?mise\.toml)$`)
)

func (c *Changes) affectModule(cfg tfrunner.Config) bool {
	vars, _ := tfvars.Share(cfg.Vars...)
	for _, tofu := range []bool{true, false} {
		o := source.Options{Tofu: tofu, DataDir: "nothing-installed"}
		if cfg.Suite != nil {
			o.TestDir = cmp.Or(cfg.Suite.Directory, TestDirectory)
		}
		tree, err := source.LoadTree(cfg.Dir, o)
		if err != nil || slices.ContainsFunc(slices.Collect(tree.Modules()), func(m *source.Module) bool { return !contains(c.top, m.Dir) }) {
			return true
		}
		set, _ := tfvars.Resolve(tfvars.Module{Dir: cfg.Dir, OpenTofu: tofu}, append(vars, tfvars.Env(cfg.Env))...) // as far as they are set
		in, complete := replica.InputsOf(tree, set.Render(tfvars.JSON), cfg.Include)
		changed := func(path string) bool {
			return in.Has(path) || engineChoice.MatchString(filepath.Base(path)) && contains(filepath.Dir(path), tree.Dir)
		}
		// Git knows no earlier form of an ignored file. Most are by-products, so only those that are surely read count.
		unknown := func(path string) bool {
			return contains(path, tree.Dir) || in.Reads(path) && !strings.HasPrefix(filepath.Base(path), ".terra") || settings.MatchString(filepath.Base(path)) && in.Has(path)
		}
		if !complete || slices.ContainsFunc(c.changed, changed) || slices.ContainsFunc(c.ignored, unknown) {
			return true
		}
		if !slices.ContainsFunc(slices.Collect(tree.Modules()), func(m *source.Module) bool { return m.HasTofuFiles }) {
			break // both engines read the same files
		}
	}
	return false
}

// touch reports whether a file, or any in a directory, has changed or is unknown to Git.
func (c *Changes) touch(path string) bool {
	absolute, _ := filepath.Abs(path)
	link, target := filepath.Join(realPath(filepath.Dir(absolute)), filepath.Base(absolute)), realPath(path)
	return c.isNew(target) || slices.ContainsFunc(c.changed, func(changed string) bool {
		return changed == link || contains(target, changed) || contains(changed, target)
	})
}

// isNew reports whether Git has no earlier form of a file, given by its real path.
func (c *Changes) isNew(path string) bool {
	around := func(dir string) bool { return contains(dir, path) }
	return !contains(c.top, path) || slices.ContainsFunc(c.untracked, around) || slices.ContainsFunc(c.ignored, around)
}

var hunk = regexp.MustCompile(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// Lines returns a test of whether any of a file's lines from first to last has changed. Lines count from 1.
// The lines on either side of a deletion count as changed.
func (c *Changes) Lines(ctx context.Context, path string) (changed func(first, last int) bool, err error) {
	path = realPath(path)
	inSubmodule := func(changed string) bool { return changed != path && contains(changed, path) }
	if c == nil || c.Unknown != nil || c.isNew(path) || slices.ContainsFunc(c.changed, inSubmodule) {
		return func(int, int) bool { return true }, nil
	}
	var diff []byte
	if slices.Contains(c.changed, path) {
		diff, err = git.Run(ctx, c.top, nil, "diff", "--unified=0", "--inter-hunk-context=0", "--text", "--no-color", "--no-ext-diff", "--no-textconv", c.base, "--", ":(literal)"+path)
	}
	var spans [][2]int
	for _, match := range hunk.FindAllStringSubmatch(string(diff), -1) {
		start, _ := strconv.Atoi(match[1])
		count, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		spans = append(spans, [2]int{start, start + cmp.Or(count, 2) - 1})
	}
	return func(first, last int) bool {
		return slices.ContainsFunc(spans, func(span [2]int) bool { return span[0] <= last && first <= span[1] })
	}, err
}
