// Package checkout runs Terraform in the caller's own directory, on the module's own backend.
// It fixes the workspace and the backend's settings, runs init, and judges whether a saved plan belongs here.
package checkout

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/schemacache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Options are the settings of a checkout. Most are the fields of the same names in tfrunner.Config.
type Options struct {
	Env          map[string]string // the whole environment, which the checkout takes over
	Workspace    string
	Backend      map[string]string
	BackendFiles []string
	Include      []string
	Served       []providers.Served
	Plain        bool // leaves the providers to Terraform

	Warn func(command, summary, detail string)
}

// A Checkout is a root module where its user keeps it. It does one thing at a time.
type Checkout struct {
	options Options
	scratch string // a private directory
	watched *sandbox.Watched

	root         *source.Module
	dir          string
	env          map[string]string
	backendFiles []string

	workspaceChecked bool

	tree     *source.Tree           // with the installed modules; nil before init
	pulled   *statefile.State       // by init, for a plan that follows at once
	host     *providers.Host        // of the providers that this process serves
	attached schemacache.Attachment // of the installed ones, during a command that only reads
}

// New returns a checkout that awaits its module. The caller must close it.
func New(ctx context.Context, o Options) (*Checkout, error) {
	scratch, err := os.MkdirTemp(engine.SocketRoot(os.TempDir()), "tfrunner")
	if err != nil {
		return nil, err
	}
	c := &Checkout{options: o, scratch: scratch, env: o.Env}
	if c.watched, err = sandbox.Watch(ctx, scratch); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Scratch returns a private directory, which goes when the checkout is closed or its process dies.
func (c *Checkout) Scratch() string { return c.scratch }

// Dir returns the root module's directory.
func (c *Checkout) Dir() string { return c.dir }

// Receive takes in the module as it was just read. The first call fixes the workspace and the backend's settings.
func (c *Checkout) Receive(local *source.Tree) error {
	c.root = local.Module
	if c.dir != "" {
		return nil
	}
	c.dir = local.Dir
	return errors.Join(c.chooseWorkspace(), c.configureBackend())
}

func (c *Checkout) dataDir() string {
	return fspath.From(c.dir, cmp.Or(c.env["TF_DATA_DIR"], ".terraform"))
}

// configureBackend puts the backend's settings in files. Each set of them gets a data directory of its own,
// so that runs for two environments can share a checkout. Its name is stable, because saved plans hold it.
func (c *Checkout) configureBackend() error {
	settings := tfvars.Values{}
	for name, value := range c.options.Backend {
		settings[name] = value
	}
	rendered, err := settings.Render(tfvars.HCL)
	if err != nil || len(settings)+len(c.options.BackendFiles) == 0 {
		return err
	}

	identity := sha256.New()
	for _, name := range c.options.BackendFiles {
		content, err := os.ReadFile(name)
		if err != nil {
			return fmt.Errorf("read backend settings: %w", err)
		}
		if err := c.addBackendFile(filepath.Ext(name), content); err != nil {
			return err
		}
		identity.Write(content)
	}
	identity.Write(rendered)
	c.env["TF_DATA_DIR"] = filepath.Join(cmp.Or(c.env["TF_DATA_DIR"], ".terraform"), fmt.Sprintf("tfrunner-%.6x", identity.Sum(nil)))
	return errors.Join(os.MkdirAll(c.dataDir(), 0o700), c.addBackendFile(".hcl", rendered))
}

func (c *Checkout) addBackendFile(extension string, content []byte) error {
	path := filepath.Join(c.scratch, fmt.Sprintf("backend-%d%s", len(c.backendFiles)+1, extension))
	c.backendFiles = append(c.backendFiles, path)
	return os.WriteFile(path, content, 0o600)
}

// Terraform completes the settings for the next command.
func (c *Checkout) Terraform(tf engine.Terraform) (engine.Terraform, error) {
	served, err := c.host.Env()
	tf.Env, tf.Launcher = c.env, c.watched.Launch
	return tf.WithEnv(served), err
}

// Report returns what the providers' proxies have learned since the last call.
func (c *Checkout) Report() providers.Report {
	report := c.host.Report()
	report.Add(c.attached.Report())
	return report
}

// State pulls the raw state from the backend.
func (c *Checkout) State(ctx context.Context, tf engine.Terraform) (statefile.State, error) {
	c.pulled = nil
	tf, detach := c.attach(ctx, tf, schemacache.NoTypes)
	defer detach()
	data, err := tf.Capture(ctx, tf.WithVars("state", "pull")...)
	if err != nil || len(bytes.TrimSpace(data)) == 0 { // nothing has been applied
		return statefile.State{}, err
	}
	return statefile.Parse(data)
}

// Close stops the providers, and removes the private directory.
func (c *Checkout) Close() (err error) {
	if c.host != nil {
		err = c.host.Close()
	}
	return errors.Join(err, c.watched.Close())
}

// attach readies tf for a command that only reads, on the schema cache. The caller must call detach after it.
func (c *Checkout) attach(ctx context.Context, tf engine.Terraform, usage func() *providers.Usage) (_ engine.Terraform, detach func()) {
	if c.options.Plain {
		return tf, func() {}
	}
	tf, attachment := schemacache.Attach(ctx, tf, c.dataDir(), c.scratch, usage)
	outer := c.attached // a failed plan reads the state, for its secrets
	c.attached = attachment
	return tf, func() {
		c.attached = outer
		_ = attachment.Close() // at worst an empty directory is left
	}
}

// AttachForPlan readies tf for a plan, its show and the schemas of its types. The caller must call detach after them.
func (c *Checkout) AttachForPlan(ctx context.Context, tf engine.Terraform) (_ engine.Terraform, detach func()) {
	if Hosted(c.root) { // whose runs may need no provider here
		return tf, func() {}
	}
	return c.attach(ctx, tf, func() *providers.Usage {
		usage := providers.UsageOf(c.tree, tf.Tofu)
		// If another run adds a type before the plan has the lock, Terraform fails for want of its schema.
		state := c.pulled
		if c.pulled = nil; state == nil {
			now, err := c.State(ctx, tf)
			if err != nil {
				return nil
			}
			state = &now
		}
		if usage == nil {
			return nil
		}
		for _, name := range state.Types() {
			usage.Names[name] = true
		}
		return usage
	})
}

// AttachForShow readies tf to show a saved plan. The caller must call detach after that.
func (c *Checkout) AttachForShow(ctx context.Context, tf engine.Terraform, saved []byte) (_ engine.Terraform, detach func()) {
	return c.attach(ctx, tf, func() *providers.Usage { return schemacache.TypesIn(saved) })
}
