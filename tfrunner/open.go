package tfrunner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/schemacache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Open returns a runner for the directory itself, on the module's own backend, with its state locked
// during each command. Nothing is destroyed unless the caller asks, and Close removes only private files.
//
// Mistakes in the module's syntax or its variables are reported here, as an [*Error]. A required
// variable that is missing fails only a plan, since applying a saved one does not need it.
func Open(ctx context.Context, cfg Config) (*Runner, error) {
	cfg, err := cfg.settled()
	err = errors.Join(err, refuse(cfg.sandboxOnly(), "Open works on real state in place; use Sandbox"), refuseCLIArgs(overlay(cfg.Env)))
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(engine.SocketRoot(os.TempDir()), "tfrunner")
	if err != nil {
		return nil, err
	}
	r := newRunner(cfg, scratch)
	c := &checkout{r: r, env: baseEnv(cfg.Env)}
	r.place, r.checkout = c, c
	if c.scratch, err = sandbox.Watch(ctx, scratch); err == nil {
		err = r.load(ctx, Module{Dir: cfg.Dir, Vars: cfg.Vars})
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// A checkout is the place of a runner from [Open].
type checkout struct {
	r            *Runner
	scratch      *sandbox.Watched
	root         string
	env          map[string]string
	backendFiles []string
	host         *providers.Host        // of the providers that this process serves
	attached     schemacache.Attachment // of the installed ones, during a command that only reads
}

func (c *checkout) dir() string { return c.root }

func (c *checkout) variables(in *inputs) []byte {
	if isHosted(in.tree.Module) {
		return explicitVariables(in.vars)
	}
	return in.allVariables()
}

func (c *checkout) receive(in *inputs) error {
	if c.root != "" {
		return nil
	}
	c.root = in.tree.Dir
	return errors.Join(c.chooseWorkspace(), c.configureBackend())
}

func (c *checkout) dataDir() string {
	dir := cmp.Or(c.env["TF_DATA_DIR"], ".terraform")
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(c.root, dir)
}

// chooseWorkspace fixes the workspace now, so that nothing which happens in the directory can change it.
func (c *checkout) chooseWorkspace() error {
	asked, inherited := c.r.cfg.Workspace, c.env["TF_WORKSPACE"]
	if asked != "" && inherited != "" && asked != inherited {
		return fmt.Errorf("the workspace is %q by Config.Workspace, but %q by TF_WORKSPACE; set only one", asked, inherited)
	}
	if name := cmp.Or(asked, inherited, c.selectedWorkspace()); name != "" {
		c.env["TF_WORKSPACE"] = name
	}
	return nil
}

// selectedWorkspace returns the workspace that the user or the init of a cloud block selected, or "" if neither has.
func (c *checkout) selectedWorkspace() string {
	selected, _ := os.ReadFile(filepath.Join(c.dataDir(), "environment"))
	return strings.TrimSpace(string(selected))
}

// configureBackend puts the backend's settings in files. Each set of them gets a data directory of its own,
// so that runs for two environments can share a checkout. Its name is stable, because saved plans hold it.
func (c *checkout) configureBackend() error {
	settings := tfvars.Values{}
	for name, value := range c.r.cfg.Backend {
		settings[name] = value
	}
	rendered, err := settings.Render(tfvars.HCL)
	if err != nil || len(settings)+len(c.r.cfg.BackendFiles) == 0 {
		return err
	}

	identity := sha256.New()
	for _, name := range c.r.cfg.BackendFiles {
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

func (c *checkout) addBackendFile(extension string, content []byte) error {
	path := c.r.private(fmt.Sprintf("backend-%d%s", len(c.backendFiles)+1, extension))
	c.backendFiles = append(c.backendFiles, path)
	return os.WriteFile(path, content, 0o600)
}

func (c *checkout) init(ctx context.Context, in *inputs) (*source.Tree, error) {
	locks, err := home.Dir("locks")
	if err != nil {
		return nil, err
	}
	// Two inits at once in one directory would install over each other.
	lock := flock.New(filepath.Join(locks, fmt.Sprintf("init-%.8x", sha256.Sum256([]byte(c.root)))))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()

	if c.host == nil {
		o := providers.Options{Dir: c.root, Env: c.env, SocketDir: c.r.scratch, Tofu: c.r.binary.OpenTofu, Served: served(c.r.cfg.Providers)}
		if c.host, err = providers.Start(ctx, o); err != nil {
			return nil, err
		}
	}
	tf, err := c.terraform(in)
	if err != nil {
		return nil, err
	}
	initialize := tf.Init
	if c.env["TF_WORKSPACE"] != "" && isHosted(in.tree.Module) {
		initialize = tf.InitInWorkspace
	}
	if err := initialize(ctx, c.backendFiles...); err != nil {
		return nil, err
	}
	return source.LoadTree(c.root, source.Options{Tofu: tf.Tofu, DataDir: c.dataDir(), Reuse: in.tree})
}

func (c *checkout) terraform(*inputs) (engine.Terraform, error) {
	attach, err := c.host.Env()
	tf := c.r.engine(c.env).WithEnv(attach)
	tf.Launcher = c.scratch.Launch
	return tf, err
}

func (c *checkout) report() providers.Report {
	report := c.host.Report()
	report.Add(c.attached.Report())
	return report
}

func (*checkout) explain(_ *inputs, failure *Error) { explainHosted(failure) }

func (c *checkout) apply(_ context.Context, _ *inputs, _ *tfplan.Plan, run func(log string) error) error {
	if err := run(c.r.private("log")); !isEmptyRemotePlan(err) {
		return err
	}
	return nil
}

func (c *checkout) state(ctx context.Context) (statefile.State, error) {
	tf, err := c.r.ready(ctx)
	if err != nil {
		return statefile.State{}, err
	}
	tf, detach := c.attach(ctx, tf, schemacache.NoTypes)
	defer detach()
	data, err := tf.Capture(ctx, tf.WithVars("state", "pull")...)
	if err != nil || len(strings.TrimSpace(string(data))) == 0 { // nothing has been applied
		return statefile.State{}, err
	}
	return statefile.Parse(data)
}

func (c *checkout) destroy(ctx context.Context) error {
	if err := c.r.readyToPlan(ctx); err != nil {
		return err
	}
	return c.r.retry(ctx, func() error {
		tf, err := c.r.ready(ctx)
		if err != nil {
			return err
		}
		return c.r.run(ctx, tf, c.r.private("log"), append(c.r.stateFlags("destroy"), "-auto-approve", "-var-file="+tf.VarFile))
	})
}

func (c *checkout) close(context.Context) (err error) {
	if c.host != nil {
		err = c.host.Close()
	}
	return errors.Join(err, c.scratch.Close())
}
