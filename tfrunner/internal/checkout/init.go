package checkout

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/hcl/v2"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

// Init initializes the directory, unless there is nothing to do. It returns the whole configuration, of which local is the caller's own part.
func (c *Checkout) Init(ctx context.Context, local *source.Tree, tf engine.Terraform) (*source.Tree, error) {
	locks, err := home.Dir("locks")
	if err != nil {
		return nil, err
	}
	// Two inits at once in one directory would install over each other.
	lock := flock.New(filepath.Join(locks, fmt.Sprintf("init-%.8x", sha256.Sum256([]byte(c.dir)))))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()

	if c.host == nil {
		o := providers.Options{Dir: c.dir, Env: c.env, SocketDir: c.scratch, Tofu: tf.Tofu, Served: c.options.Served}
		if c.host, err = providers.Start(ctx, o); err != nil {
			return nil, err
		}
	}
	if tf, err = c.Terraform(tf); err != nil {
		return nil, err
	}
	load := func() error {
		c.tree, err = source.LoadTree(c.dir, source.Options{Tofu: tf.Tofu, DataDir: c.dataDir(), Reuse: local})
		return err
	}
	if load() == nil && c.isInitialized(ctx, tf) {
		return c.tree, nil
	}
	_ = os.Remove(c.stampPath()) // if it stays, it still tells of what it was written for
	initialize := tf.Init
	if c.env["TF_WORKSPACE"] != "" && Hosted(c.root) {
		initialize = tf.InitInWorkspace
	}
	if err := initialize(ctx, c.backendFiles...); err != nil {
		return nil, err
	}
	if err := load(); err != nil {
		return nil, err
	}
	if stamp := c.stamp(tf); stamp != "" {
		_ = os.WriteFile(c.stampPath(), []byte(stamp), 0o600) // without it, the next run does an init
	}
	if err := c.checkWorkspace(ctx, tf); err != nil {
		return nil, err
	}
	return c.tree, nil
}

func (c *Checkout) stampPath() string { return filepath.Join(c.dataDir(), "init.tfrunner") }

// isInitialized reports whether init has nothing to do: all that it reads and writes is as the last one left it,
// the packages match the lock file, and the backend answers with a state that needs no other provider.
func (c *Checkout) isInitialized(ctx context.Context, tf engine.Terraform) bool {
	if last, err := os.ReadFile(c.stampPath()); err != nil || len(last) == 0 || string(last) != c.stamp(tf) {
		return false
	}
	installed, err := initcache.Installed(ctx, tf, c.dataDir())
	if err != nil {
		return false
	}
	missing := func(address string) bool {
		return address != source.BuiltInProvider && !c.host.Has(address) &&
			!slices.ContainsFunc(installed, func(p initcache.Provider) bool { return p.Address == address })
	}
	required, _ := initcache.Required(c.tree, tf.Tofu) // the stamp has them
	if slices.ContainsFunc(slices.Collect(maps.Keys(required)), missing) || c.checkWorkspace(ctx, tf) != nil {
		return false
	}
	state, err := c.State(ctx, tf)
	if err != nil || slices.ContainsFunc(state.Providers(), missing) {
		return false
	}
	c.pulled = &state
	return true
}

// stamp digests all that decides what init does, and its records. It returns "" if init must run whatever they are.
func (c *Checkout) stamp(tf engine.Terraform) string {
	required, err := initcache.Required(c.tree, tf.Tofu)
	if err != nil || c.options.Plain || Hosted(c.root) { // whose init selects the workspace
		return ""
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %v %v %q\n", tf.Binary, tf.Version, tf.Tofu, required)
	for _, name := range []string{filepath.Join(c.dir, ".terraform.lock.hcl"), filepath.Join(c.dataDir(), "terraform.tfstate")} {
		content, _ := os.ReadFile(name) // neither need exist
		fmt.Fprintf(hash, "%q\n", content)
	}
	for tree := range c.tree.All() {
		for _, call := range tree.OfType("module") {
			child := tree.Calls[call.Labels[0]]
			if child == nil || !describe(hash, call, "source", "version") {
				return ""
			}
			fmt.Fprintf(hash, "%q %q %d\n", child.Key, child.Dir, min(len(child.Files), 1))
		}
	}
	installed, err := source.ReadManifest(filepath.Join(c.dataDir(), "modules"))
	slices.SortFunc(installed, func(a, b source.Installed) int { return strings.Compare(a.Key, b.Key) })
	fmt.Fprintf(hash, "%q\n", installed)
	for _, settings := range c.root.OfType("terraform") {
		for _, b := range settings.Blocks {
			if b.Type != "required_providers" && b.Type != "encryption" && !describe(hash, b, slices.Sorted(maps.Keys(b.Attrs))...) {
				return ""
			}
		}
	}
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// describe writes a block's name, the given arguments and the blocks within it. It reports whether they are all constant.
func describe(w io.Writer, b *source.Block, arguments ...string) bool {
	fmt.Fprintf(w, "%q %q\n", b.Type, b.Labels)
	for _, name := range arguments {
		if attr := b.Attrs[name]; attr != nil {
			value, diags := attr.Expr.Value(&hcl.EvalContext{})
			if diags.HasErrors() {
				return false
			}
			text, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON() // it is known
			fmt.Fprintf(w, "%q %s\n", name, text)
		}
	}
	return !slices.ContainsFunc(b.Blocks, func(nested *source.Block) bool {
		return !describe(w, nested, slices.Sorted(maps.Keys(nested.Attrs))...)
	})
}
