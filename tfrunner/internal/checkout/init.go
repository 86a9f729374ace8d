package checkout

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

// Init initializes the directory, and returns its whole configuration, of which local is the caller's own part.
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
	initialize := tf.Init
	if c.env["TF_WORKSPACE"] != "" && Hosted(c.root) {
		initialize = tf.InitInWorkspace
	}
	if err := initialize(ctx, c.backendFiles...); err != nil {
		return nil, err
	}
	c.tree, err = source.LoadTree(c.dir, source.Options{Tofu: tf.Tofu, DataDir: c.dataDir(), Reuse: local})
	return c.tree, err
}
