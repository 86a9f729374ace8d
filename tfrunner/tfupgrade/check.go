package tfupgrade

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/install"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/choose"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A check holds the state of comparing one module with its old release.
type check struct {
	Options
	cfg     tfrunner.Config
	module  string // the new release's directory
	origin  origin
	named   bool // the user named it, so that it must be there
	alone   bool // no module below it is checked
	scratch string
	tofu    bool
	random  *rand.Rand

	*comparison
	added         inputs.Input   // for the variables that only the new release requires
	required      inputs.Input   // for those that the old one does
	written       []inputs.Input // what each call in an example passes, as far as that is known
	programInputs []string       // the variables that bear on an external data source of either release
	sandboxes     [batchSize]*tfrunner.Runner
	tried         map[string]*caller
	causes        map[string]string // of failures on the old release, each with the first caller that it was listed for
	skippedKinds  map[string]bool   // the block and the topic of each of those
	pitfalls      []forecast.Place  // where callers have failed on the old release
	judged        int
	changing      bool // the last caller needed a second plan of the old release, so the next ones may
	stuck         bool // one of the releases cannot be initialized, so no input can help

	found  findings
	result *Result
}

func (c *check) run(ctx context.Context) error {
	c.result = &Result{Module: filepath.ToSlash(c.module), From: c.origin.name, Seed: c.Seed, Allowed: c.Allow}
	c.found, c.tried, c.causes, c.random = findings{}, map[string]*caller{}, map[string]string{}, rand.New(rand.NewPCG(c.Seed, 0))
	c.skippedKinds = map[string]bool{}
	old, next, err := c.load(ctx)
	if err == nil && old != nil {
		err = errors.Join(c.runCallers(ctx, old, next), c.closeSandboxes())
	}
	if err != nil {
		c.found.add(declared(doubt, kindUntested, "the check", "did not finish"))
	}
	c.found.fill(c.result)
	return err
}

// load reads the two releases. It returns neither if it can tell the verdict from that.
func (c *check) load(ctx context.Context) (old, next *source.Tree, err error) {
	old, next = &source.Tree{Module: &source.Module{}}, &source.Tree{Module: &source.Module{}}
	if exists(c.origin.dir) {
		options := install.Options{Path: c.cfg.Binary, Dir: c.module, Env: c.cfg.Env, AnyDir: true, Logger: c.cfg.Logger}
		binary, tree, err := choose.Binary(ctx, options, func(tofu bool) (*source.Tree, error) { c.tofu = tofu; return c.read(c.origin.dir) })
		if err != nil {
			return nil, nil, fmt.Errorf("read %s: %w", c.origin.name, err)
		}
		old, c.tofu = tree, binary.OpenTofu
	}
	if exists(c.module) {
		next, err = c.read(c.module)
	}
	switch _, invalid := errors.AsType[hcl.Diagnostics](err); {
	case invalid:
		c.found.add(declared(breaking, kindFails, "the module", "cannot be read", strings.Split(err.Error(), "\n")...))
	case err != nil:
	case c.named && len(next.Files) == 0:
		err = errors.New("it has no Terraform configuration files; ./... finds the modules below it")
	case c.named && len(old.Files) == 0 && !c.origin.exported:
		err = fmt.Errorf("no Terraform configuration files in %s", c.origin.name)
	case c.named && len(old.Files) == 0:
		c.found.add(declared(doubt, kindUntested, "the module", "is not in "+c.origin.name+", at least not in this directory"))
	case len(old.Files) == 0:
		c.found.add(declared(safe, kindAdded, "the module", "is added"))
	case len(next.Files) == 0:
		c.found.add(declared(breaking, kindDeleted, "the module", "is removed"))
	default:
		return old, next, nil
	}
	if len(c.found) > 0 {
		err = nil
	}
	return nil, nil, err
}

// read reads a module and the local ones that it calls.
func (c *check) read(dir string) (*source.Tree, error) {
	return source.LoadTree(dir, source.Options{Tofu: c.tofu, DataDir: filepath.Join(c.scratch, "nothing-installed")})
}

// use makes two trees the releases that are compared.
func (c *check) use(oldTree, nextTree *source.Tree) error {
	old, next := newRelease(oldTree), newRelease(nextTree)
	mistakes, err := old.prepare(c.sources(), next.Config, c.random)
	if err := errors.Join(mistakes, err); err != nil {
		return err
	}
	if _, err := next.prepare(c.sources(), nil, c.random); err != nil { // its plans show the mistakes
		return err
	}
	for _, in := range c.written {
		old.space.Offer(in)
	}
	c.comparison, c.added, c.pitfalls = compare(old, next), next.newlyRequired(old), nil
	c.programInputs = union(c.was.programInputs(), c.is.programInputs())
	return nil
}

func (c *check) sources() []tfvars.Source {
	return append(slices.Clip(c.cfg.Vars), tfvars.Env(c.cfg.Env))
}

func (c *check) runCallers(ctx context.Context, old, next *source.Tree) error {
	if err := errors.Join(c.use(old, next), c.addOwnMocks()); err != nil {
		return err
	}
	if c.compareTexts(c.old, c.next, c.found); c.alone {
		c.doubtNested(old)
	}
	if maps.Equal(constraints(old, c.tofu), constraints(next, c.tofu)) {
		if err := c.origin.borrowLock(next.Dir); err != nil {
			return err
		}
	}
	examples, err := c.stageExamples()
	if err != nil {
		return err
	}
	base, err := c.findBase(ctx)
	if err == nil {
		_, err = c.tryAll(ctx, examples)
	}
	if err == nil && base != nil && !c.stuck {
		err = c.generate(ctx, base.input)
	}
	if err == nil && base != nil {
		err = c.shrink(ctx, base.input)
	}
	c.addDoubts(base != nil)
	return err
}

// compareTexts finds what two releases show without a caller.
func (c *check) compareTexts(old, next *release, found findings) {
	compareDeclarations(old, next, found)
	compareProviders(old.Tree.Module, next.Tree.Module, found)
	compareConstraints(constraints(old.Tree, c.tofu), constraints(next.Tree, c.tofu), found)
}

// addOwnMocks has every sandbox read the new release's automatic mock files, as one of that release would.
func (c *check) addOwnMocks() error {
	files, _ := fs.Glob(os.DirFS(c.module), "*.auto.tfmock.hcl") // the pattern is valid
	for i, name := range files {
		files[i] = filepath.Join(c.module, name)
	}
	mocks, err := tfrunner.LoadMocks(files...)
	own, _ := tfrunner.Share(tfrunner.Config{Mocks: mocks})
	c.cfg.Mocks = append(own.Mocks, c.cfg.Mocks...)
	return err
}

// addDoubts lists what has changed, and no caller has shown to be safe.
func (c *check) addDoubts(generated bool) {
	if len(c.result.Callers) == 0 {
		advice := "Give it variables or stubs with which it does."
		if c.stuck {
			advice = "It cannot be initialized."
		}
		c.found.add(declared(doubt, kindUntested, "the module", "has no caller that works with "+c.origin.name, advice))
		return
	}
	if !generated && len(c.goals) > 0 {
		c.found.add(declared(doubt, kindUntested, "the module", "was tried with its examples alone", "Give it variables with which "+c.origin.name+" works."))
	}
	for _, g := range c.goals {
		switch {
		case g.met, c.stuck, g.site != nil && g.site.Holder != nil && c.isUnreached(g.site.Address()):
		case g.aim == reach:
			c.found.add(declared(doubt, kindUntested, g.subject, "may have changed, and no caller reached it"))
		case g.owed && !g.excused && g.aim != vary && !c.isUnreached(c.old.ids[g.site]):
			c.found.add(declared(doubt, kindUntested, g.subject, "changes for some inputs, and none of those was applied"))
		}
	}
}

func (c *check) isUnreached(id string) bool { return c.reaching[id] != nil && !c.reaching[id].met }
