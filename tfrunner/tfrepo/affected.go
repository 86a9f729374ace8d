package tfrepo

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Affect reports whether the changes may alter what a sandbox of cfg does. They do if they touch the module's files,
// its local modules, the outside paths that these name, or its variable files; or a Terragrunt unit's settings or source.
func (c *Changes) Affect(ctx context.Context, cfg tfrunner.Config) bool {
	if c.affectAll(cfg) {
		return true
	} else if !terragrunt.IsUnit(cfg.Dir) {
		return c.compare(cfg).affectModule(cfg.Dir)
	}
	tree, err := Open(ctx, cfg, []Dir{{Path: cfg.Dir, named: true, Unit: true, root: cfg.Dir}}, true)
	if err != nil {
		return true
	}
	defer tree.Close()
	return c.compare(cfg).affectUnit(tree.Dirs[0])
}

// Affected returns the paths of those among dirs that have to run with the settings of cfg: those that the changes
// affect, the units that depend on them, and the units that any of these need. Units must have been through [Open].
func (c *Changes) Affected(cfg tfrunner.Config, dirs []Dir) map[string]bool {
	all, each, affected := c.affectAll(cfg), c.compare(cfg), map[string]bool{}
	dependents, needs := map[string][]string{}, map[string][]string{}
	for _, d := range dirs {
		if d.Skip != "" {
			continue
		}
		if all || d.Err != nil || d.stack || d.Unit && each.affectUnit(d) || !d.Unit && each.affectModule(d.Path) {
			affected[d.Path] = true
		}
		needs[d.Path] = d.Needs
		for _, path := range d.after {
			dependents[path] = append(dependents[path], d.Path)
		}
	}
	spread(affected, dependents)
	spread(affected, needs)
	return affected
}

// spread adds to a set all that the edges lead to from it.
func spread(set map[string]bool, edges map[string][]string) {
	var queue []string
	for path := range set {
		queue = append(queue, edges[path]...)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if !set[queue[0]] {
			set[queue[0]], queue = true, append(queue, edges[queue[0]]...)
		}
	}
}

// affectAll reports whether every module is affected, whichever it is.
func (c *Changes) affectAll(cfg tfrunner.Config) bool {
	return c == nil || c.Unknown != nil || cfg.FS != nil || slices.ContainsFunc(c.shared, c.touch) || slices.ContainsFunc(cfg.Vars, func(s tfvars.Source) bool {
		file, ok := s.(tfvars.File)
		return ok && c.touch(string(file))
	})
}

// A comparison holds changes against many directories that have the same settings.
type comparison struct {
	*Changes
	cfg    tfrunner.Config
	parsed map[bool]map[string]*source.Module // for OpenTofu, and for Terraform
}

func (c *Changes) compare(cfg tfrunner.Config) comparison {
	cfg.Vars, _ = tfvars.Share(cfg.Vars...)
	cfg.Vars = append(cfg.Vars, tfvars.Env(cfg.Env))
	return comparison{c, cfg, map[bool]map[string]*source.Module{true: {}, false: {}}}
}

func (c comparison) affectUnit(d Dir) bool {
	o := d.outline
	if o == nil || len(c.changed) > 0 && (d.outside || o.Reach == terragrunt.AnyFile) || slices.ContainsFunc(o.Files, c.touch) {
		return true
	}
	own := cmp.Or(o.Template, d.Path)
	if o.Reach == terragrunt.DataFiles && slices.ContainsFunc(c.changed, terragrunt.IsDataFile) || c.touch(own) || c.chooseEngine(fspath.Real(d.Path)) {
		return true
	}
	if slices.ContainsFunc(c.ignored, func(path string) bool {
		return filepath.Dir(path) == fspath.Real(own) && settings.MatchString(filepath.Base(path))
	}) {
		return true
	}
	files, _ := readDir(own)
	return files.config && c.affectModule(own) || slices.ContainsFunc(o.Sources, func(s terragrunt.Source) bool {
		// The unit's own files lie over the source, and may call any module in it.
		return files.config && c.touch(s.Root) || c.affectModule(s.Module)
	})
}

var (
	// settings matches the files that Terraform loads without being told to.
	settings = regexp.MustCompile(`(\.(tf|tofu|auto\.tfvars)|^terraform\.tfvars)(\.json)?$|\.(tftest|tofutest|tfmock)\.(hcl|json)$`)
	// engineChoice matches the files by which version managers choose the engine.
	engineChoice = regexp.MustCompile(`^(\.(terraform|opentofu|terragrunt)-version|\.tool-versions|\.?mise\.toml)$`)
)

// chooseEngine reports whether the changes may choose another engine for a directory, given by its real path.
func (c *Changes) chooseEngine(dir string) bool {
	return slices.ContainsFunc(c.changed, func(path string) bool {
		return engineChoice.MatchString(filepath.Base(path)) && fspath.Contains(filepath.Dir(path), dir)
	})
}

func (c comparison) affectModule(dir string) bool {
	for _, tofu := range []bool{true, false} {
		o := source.Options{Tofu: tofu, DataDir: "nothing-installed", Parsed: c.parsed[tofu]}
		if c.cfg.Suite != nil {
			o.TestDir = cmp.Or(c.cfg.Suite.Directory, source.DefaultTestDir)
		}
		tree, err := source.LoadTree(dir, o)
		if err != nil {
			return true
		}
		modules := slices.Collect(tree.Modules())
		if slices.ContainsFunc(modules, func(m *source.Module) bool { return !fspath.Contains(c.top, m.Dir) }) {
			return true
		}
		set, _ := tfvars.Resolve(tfvars.Module{Dir: dir, OpenTofu: tofu}, c.cfg.Vars...) // as far as they are set
		in, complete := replica.InputsOf(tree, set.Render(tfvars.JSON), c.cfg.Include)
		// Git knows no earlier form of an ignored file. Most are by-products, so only those that are surely read count.
		unknown := func(path string) bool {
			name := filepath.Base(path)
			return fspath.Contains(path, tree.Dir) || in.Reads(path) && !strings.HasPrefix(name, ".terra") || settings.MatchString(name) && in.Has(path)
		}
		if !complete || c.chooseEngine(tree.Dir) || slices.ContainsFunc(c.changed, in.Has) || slices.ContainsFunc(c.ignored, unknown) {
			return true
		}
		if !slices.ContainsFunc(modules, func(m *source.Module) bool { return m.HasTofuFiles }) {
			break // both engines read the same files
		}
	}
	return false
}
