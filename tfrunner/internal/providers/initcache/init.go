// Package initcache initializes sandboxes from a cache that all of a user's processes share.
//
// Init has two results, and each is cached by what decides it:
// remote modules are kept by their calls, and each provider by its own requirement.
// Terraform makes every choice that a lock file leaves open. It runs when, and for as much as, the cache has no answer.
package initcache

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// dataDir is where init puts its files, within the root module.
const dataDir = ".terraform"

// A Request names a sandbox's directory to initialize.
type Request struct {
	Terraform engine.Terraform // Dir is the sandbox's copy of the root module
	Tree      *source.Tree     // read from that copy, with its local modules
	StatePath string           // the copy's state, whose objects may need providers too; "" if there is none
	Served    []string         // addresses of providers that are served in-process, and never installed
	Pin       string           // a directory; while it exists, the providers stay in the store
	Plain     bool             // run a whole init, whatever the cache holds

	// Unlinked, if set, returns the addresses of the providers to put in the store but not in Dir.
	// It is asked once the modules are installed, and its error ends the init.
	Unlinked func(tree *source.Tree, providers []string) ([]string, error)
}

// A Result describes an initialized directory.
type Result struct {
	// Providers is ordered by address, and includes the unlinked ones. It leaves out those
	// that Terraform finds by itself, through dev_overrides or TF_REATTACH_PROVIDERS.
	Providers []Provider

	Tree *source.Tree // with the installed modules
}

// Init leaves the directory as `terraform init` would. It does not judge the configuration,
// whose faults the first plan reports. Terraform's own failures are of type [*engine.Error].
func Init(ctx context.Context, req Request) (*Result, error) {
	c, err := userCache()
	if err != nil {
		return nil, err
	}
	return c.init(ctx, req)
}

func (c *cache) init(ctx context.Context, req Request) (result *Result, err error) {
	done, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer done()

	j := job{Request: req, cache: c, cli: readCLIConfig(req.Terraform)}
	if j.lock, err = readLock(req.Terraform.Dir); err != nil || j.Plain {
		return j.runWhole(ctx)
	}
	if result, err = j.runCached(ctx); errors.Is(err, source.ErrProviderSource) {
		return j.runWhole(ctx) // which explains the fault in Terraform's words
	}
	return result, err
}

// A job is one call of Init.
type job struct {
	Request
	cache *cache
	cli   cliConfig
	lock  lockFile // the module's own
}

func (j *job) runCached(ctx context.Context) (*Result, error) {
	tree, err := j.installModules(ctx)
	if err != nil {
		return nil, err
	}
	required, err := Required(tree, j.Terraform.Tofu)
	if err != nil {
		return nil, err
	}
	if err := addStateProviders(required, j.StatePath); err != nil {
		return nil, err
	}
	maps.DeleteFunc(required, func(address string, _ []string) bool { return slices.Contains(j.uninstalled(), address) })

	selected, err := j.selectProviders(ctx, required)
	if err != nil {
		return nil, err
	}
	return j.finish(tree, selected)
}

// runWhole runs init itself. The providers still enter the store, so that they outlast their source.
func (j *job) runWhole(ctx context.Context) (*Result, error) {
	tf := j.Terraform.WithEnv(map[string]string{reattachVar: reattachNowhere(j.uninstalled())})
	if suite := j.Tree.Suite; suite != nil {
		tf.Env["TF_CLI_ARGS_init"] = engine.Quote("-test-directory=" + suite.Dir)
	}
	if j.lock != nil {
		if err := j.lock.write(tf.Dir); err != nil {
			return nil, err
		}
	}
	if err := tf.Init(ctx); err != nil {
		return nil, err
	}
	if _, err := j.makeModulesPrivate(); err != nil {
		return nil, err
	}
	tree, err := j.loadTree()
	if err != nil {
		return nil, err
	}
	lock, err := readLock(tf.Dir)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(lock, func(address string, _ lockEntry) bool { return slices.Contains(j.uninstalled(), address) })

	unlock, err := j.cache.exclude(ctx, slices.Collect(maps.Keys(lock))...)
	if err != nil {
		return nil, err
	}
	defer unlock()
	selected, err := j.cache.admitAll(tf.Dir, lock, nil)
	if err != nil {
		return nil, err
	}
	return j.finish(tree, selected)
}

// uninstalled lists the providers for which Terraform needs no package.
func (j *job) uninstalled() []string { return slices.Concat(j.Served, j.cli.supplied) }

func (j *job) loadTree() (*source.Tree, error) {
	return source.LoadTree(j.Terraform.Dir, source.Options{Tofu: j.Terraform.Tofu, Reuse: j.Tree})
}

// finish pins the selected providers, links them into the directory and writes its lock file.
func (j *job) finish(tree *source.Tree, selected map[string]selection) (*Result, error) {
	var unlinked []string
	if j.Unlinked != nil {
		var err error
		if unlinked, err = j.Unlinked(tree, slices.Concat(slices.Sorted(maps.Keys(selected)), j.cli.supplied)); err != nil {
			return nil, err
		}
	}
	dir := j.Terraform.Dir
	if err := os.RemoveAll(filepath.Join(dir, dataDir, "providers")); err != nil {
		return nil, err
	}
	result, lock := &Result{Tree: tree}, lockFile{}
	for _, address := range slices.Sorted(maps.Keys(selected)) {
		s := selected[address]
		err := j.cache.pin(s.Provider, j.Pin)
		if err == nil && !slices.Contains(unlinked, address) {
			err = link(filepath.Dir(s.Binary), installDir(dir, address, s.Version))
		}
		if err != nil {
			return nil, fmt.Errorf("install provider %s: %w", address, err)
		}
		lock[address] = s.lock
		result.Providers = append(result.Providers, s.Provider)
	}
	for _, address := range slices.Concat(j.Served, unlinked) {
		if slices.Contains(j.cli.supplied, address) {
			return nil, fmt.Errorf("provider %s cannot be mocked or served while dev_overrides or %s names it: "+
				"a real provider could then reach the made-up state", address, reattachVar)
		}
		lock[address] = standInEntry
	}
	return result, lock.write(dir)
}
