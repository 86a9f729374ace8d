package tfupgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// DefaultCases is the number of inputs that are tried unless [Options.Cases] says otherwise.
const DefaultCases = 20

// Options adjust a check. The zero value is fit for use.
type Options struct {
	// From is the old release: a Git reference, or a directory that holds it. The default is the latest tag.
	From string
	// Cases limits the inputs that are applied, the defaults among them. Examples and shrinking come on top.
	Cases int
	// Seed picks the inputs. The same seed, releases and options give the same run.
	Seed uint64
	// Allow is the highest verdict that passes. The default is [Minor].
	Allow Verdict
	// Rules must pass on every plan of the new release in which they match something, and must match in some plan.
	Rules *rules.Gate
	// Changes, if set, makes [RunAll] pass over the modules that they do not affect.
	Changes *tfrepo.Changes
	// OnProgress is told of each caller that has been tried.
	OnProgress func(module string, tried int)
}

// Run checks the module in cfg.Dir against its old release. The variables of cfg go to each release and each example
// that declares them. Every provider that reaches outside the sandbox is mocked, unless cfg has a mock of
// [tfrunner.AllProviders] that says otherwise, and no provisioner runs. An external data source
// is mocked too for a caller whose generated values may reach it, unless cfg leaves that provider real.
//
// A release that does not pass is no error: see [Result.Err].
func Run(ctx context.Context, cfg tfrunner.Config, o Options) (*Result, error) {
	if _, pattern := fspath.CutPattern(cfg.Dir); cfg.Dir == "" || pattern {
		return nil, errors.New("name the directory of one module")
	}
	o.Changes = nil
	results, err := RunAll(ctx, cfg, o, cfg.Dir)
	if len(results) == 0 {
		return nil, err
	}
	return results[0], err
}

// RunAll is [Run] for several directories, or patterns such as ./..., in place of cfg.Dir. A pattern finds the modules
// of both releases, other than examples and tests. Beside an error it returns what it has found so far.
func RunAll(ctx context.Context, cfg tfrunner.Config, o Options, dirs ...string) (results []*Result, err error) {
	o.Cases, o.Allow = cmp.Or(o.Cases, DefaultCases), cmp.Or(o.Allow, Minor)
	switch {
	case o.Cases < 0:
		return nil, errors.New("the number of cases is negative")
	case o.Allow != Patch && o.Allow != Minor && o.Allow != Major:
		return nil, fmt.Errorf("cannot allow %q: want patch, minor or major", o.Allow)
	case cfg.FS != nil:
		return nil, errors.New("releases are compared on disk, and not in an FS")
	}
	scratch, err := os.MkdirTemp("", "tfrunner-upgrade")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	scratch = fspath.Real(scratch)

	cfg, unused := tfrunner.Share(sandboxed(cfg))
	whole := true
	for _, arg := range dirs {
		checks, err := findModules(ctx, arg, o.From, scratch)
		if err != nil {
			return results, err
		}
		for _, c := range checks {
			c.cfg, c.Options, c.alone = cfg, o, c.named && len(dirs) == 1
			if c.cfg.Dir = c.module; exists(c.module) && !o.Changes.Affect(ctx, c.cfg) {
				whole = false
				continue
			}
			if err := c.run(ctx); err != nil {
				if len(c.result.Callers) > 0 {
					results = append(results, c.result)
				}
				return results, fmt.Errorf("%s: %w", c.module, err)
			}
			results, whole = append(results, c.result), whole && len(c.result.Callers) > 0
		}
	}
	if !whole { // what was passed over may be what uses a variable, a stub or a rule
		return results, nil
	}
	if o.Rules != nil && len(results) > 0 {
		unmatched := findings{}
		unmatched.addRules(o.Rules.Unmatched())
		unmatched.fill(results[len(results)-1])
	}
	return results, unused()
}

// sandboxed returns the settings under which each caller runs.
func sandboxed(cfg tfrunner.Config) tfrunner.Config {
	cfg.Name, cfg.Keep, cfg.OnEvent, cfg.Coverage = cmp.Or(cfg.Name, "upgrade"), false, nil, nil
	cfg.SkipProvisioners = true
	if !slices.ContainsFunc(cfg.Mocks, func(m tfrunner.Mock) bool { return m.Provider == tfrunner.AllProviders }) {
		cfg.Mocks = append(slices.Clip(cfg.Mocks), tfrunner.Mock{Provider: tfrunner.AllProviders})
	}
	return cfg
}

var unreleased = regexp.MustCompile(`(^|/)(examples|tests?)(/|$)`)

// findModules returns a check for each module that an argument names or finds.
func findModules(ctx context.Context, arg, from, scratch string) (checks []*check, err error) {
	dir, pattern := fspath.CutPattern(arg)
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("find the module's directory: %w", err)
	}
	old, err := findOrigin(ctx, dir, from, scratch)
	if err != nil {
		return nil, err
	}
	paths := []string{"."}
	if pattern {
		paths = nil
		for _, top := range slices.DeleteFunc([]string{dir, old.dir}, func(top string) bool { return !exists(top) }) {
			found, err := tfrepo.Modules(filepath.Join(top, "..."))
			if err != nil {
				return nil, err
			}
			for _, d := range found {
				if path, _ := filepath.Rel(top, d.Path); !d.Unit && !unreleased.MatchString(filepath.ToSlash(path)) {
					paths = append(paths, path)
				}
			}
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		c := &check{module: filepath.Join(dir, path), origin: old, named: !pattern, scratch: scratch}
		c.origin.dir, checks = filepath.Join(old.dir, path), append(checks, c)
	}
	if len(checks) == 0 {
		return nil, fmt.Errorf("no module in %s", arg)
	}
	return checks, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
