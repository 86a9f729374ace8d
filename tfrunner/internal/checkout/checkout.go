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
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/schemacache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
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
	dir := cmp.Or(c.env["TF_DATA_DIR"], ".terraform")
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(c.dir, dir)
}

// chooseWorkspace fixes the workspace now, so that nothing which happens in the directory can change it.
func (c *Checkout) chooseWorkspace() error {
	asked, inherited := c.options.Workspace, c.env["TF_WORKSPACE"]
	if asked != "" && inherited != "" && asked != inherited {
		return fmt.Errorf("the workspace is %q by %s, but %q by TF_WORKSPACE; set only one", asked, setting.Workspace, inherited)
	}
	if name := cmp.Or(asked, inherited, c.selectedWorkspace()); name != "" {
		c.env["TF_WORKSPACE"] = name
	}
	return nil
}

// selectedWorkspace returns the workspace that the user or the init of a cloud block selected, or "" if neither has.
func (c *Checkout) selectedWorkspace() string {
	selected, _ := os.ReadFile(filepath.Join(c.dataDir(), "environment"))
	return strings.TrimSpace(string(selected))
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
