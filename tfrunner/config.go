package tfrunner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Config says what a [Runner] runs, and how. Dir or FS is required, and the rest is optional.
// Sandbox refuses the fields that are for Open alone, and Open those for Sandbox.
type Config struct {
	// Dir is the root module's directory. For a sandbox it may be a Terragrunt unit.
	Dir string
	// Vars set variables, and the last wins. They rank above the environment and the module's own variable files.
	Vars []tfvars.Source
	// Env is laid over this process's environment, for Terraform and its providers.
	Env map[string]string
	// Binary names Terraform or OpenTofu. The default is TFRUNNER_BINARY, or else
	// one on PATH that fits the module's required_version, or else a download.
	Binary string
	// Workspace names the Terraform workspace, which is created on first use.
	// The default is TF_WORKSPACE, or else for Open the one selected in Dir.
	Workspace string
	// Include lists files and directories that the module uses by paths known only at run time, relative to Dir.
	// A sandbox copies them, and [Runner.SavePlan] binds a plan to them. Other paths are found without it.
	Include []string
	// Providers are served from this process, in place of installed ones.
	Providers []Provider
	// PlainProviders leaves the providers to Terraform: it turns off warm providers, and the init and schema caches.
	PlainProviders bool

	// Parallelism limits the operations that Terraform runs at once. The default is 10.
	Parallelism int
	// Retry says which failures are tried again.
	Retry Retry
	// WarningsAsErrors makes a warning fail the call that met it.
	WarningsAsErrors bool
	// LockTimeout is how long to wait for the state's lock before failing with [ErrLocked]. The default is not to wait.
	LockTimeout time.Duration
	// CloseTimeout limits Close, and the supervisor's teardown. What still hangs then is killed. The default is an hour.
	CloseTimeout time.Duration

	// Logger is told of each command, and at debug level of all that Terraform prints. Secrets are masked.
	Logger *slog.Logger
	// OnEvent is told of progress, one event at a time. It must not call the Runner.
	OnEvent func(Event)
	// Coverage, if set, is told what each plan, apply and check exercises. Many runners may share one.
	Coverage *tfcover.Profile

	// For Sandbox alone:
	//
	// Name tells the sandbox from others, in a sweep and when it is kept.
	Name string
	// FS holds the module and all that it uses, as an embed.FS does. Dir is then a path within it.
	FS fs.FS
	// Mocks stand in for providers, which then need no credentials and call no API.
	Mocks []Mock
	// Suite, if set, makes a sandbox for [Runner.Test]: it takes in the module's test files, and needs no variable to be set.
	Suite *Suite
	// AllowImports lets a plan import objects, and a create take over one that exists. Teardown leaves them alive.
	AllowImports bool
	// AllowDeployed lets real providers apply a module that has a backend, a cloud block or a state with objects, or calls one.
	// Its creates may overwrite live objects of the same names, which teardown then destroys.
	AllowDeployed bool
	// Deployed lists directories of modules that count as deployed though they show no sign, as a Terragrunt unit's source does.
	Deployed []string
	// SkipProvisioners runs no provisioner at all. Those of mocked objects never run.
	SkipProvisioners bool
	// SameAccount resumes a kept sandbox under other credentials, even if its providers cannot show the account to be the same.
	SameAccount bool
	// Needs lists sandboxes whose objects this one uses. If the process dies, they are destroyed after this one.
	Needs []*Runner
	// Keep spares the sandbox from Close, the supervisor and sweeps, until Destroy empties it or a sweep
	// picks it. The next sandbox with Keep and the same Name and module resumes its state.
	Keep bool

	// For Open alone:
	//
	// Backend holds settings for the module's backend. They override BackendFiles, and never appear in a command line.
	Backend map[string]string
	// BackendFiles name files of backend settings, as -backend-config does.
	BackendFiles []string

	unit *terragrunt.Unit // Dir, once it has been read as one
}

const defaultCloseTimeout = time.Hour

// settled checks c, and returns a copy with the defaults filled in that shares nothing which the caller may change.
func (c Config) settled() (Config, error) {
	if c.Parallelism < 0 || c.LockTimeout < 0 || c.CloseTimeout < 0 || c.Retry.Attempts < 0 || c.Retry.Delay < 0 {
		return c, errors.New("a count or duration in Config is negative")
	}
	c.Vars, c.Needs = vars.Snapshot(c.Vars), slices.Clone(c.Needs)
	c.Env, c.Backend = maps.Clone(c.Env), maps.Clone(c.Backend)
	c.Providers, c.Mocks = slices.Clone(c.Providers), slices.Clone(c.Mocks)
	c.Include, c.BackendFiles = slices.Clone(c.Include), slices.Clone(c.BackendFiles)
	c.Deployed = slices.Clone(c.Deployed)
	c.CloseTimeout = cmp.Or(c.CloseTimeout, defaultCloseTimeout)
	var err error
	c.Suite, err = c.Suite.settled()
	return c, err
}

// sandboxOnly returns the fields that Open refuses, and whether each is set.
func (c Config) sandboxOnly() map[string]bool {
	return map[string]bool{
		"FS": c.FS != nil, "Mocks": len(c.Mocks) > 0,
		"Needs": len(c.Needs) > 0, "Keep": c.Keep, "Name": c.Name != "", "AllowImports": c.AllowImports,
		"Suite": c.Suite != nil, "AllowDeployed": c.AllowDeployed, "SameAccount": c.SameAccount,
		"Deployed": len(c.Deployed) > 0, "SkipProvisioners": c.SkipProvisioners,
	}
}

// openOnly returns the fields that Sandbox refuses, and whether each is set.
func (c Config) openOnly() map[string]bool {
	return map[string]bool{"Backend": len(c.Backend) > 0, "BackendFiles": len(c.BackendFiles) > 0}
}

// refuse returns an error for each of the fields that is set.
func refuse(fields map[string]bool, reason string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name] {
			err = errors.Join(err, fmt.Errorf("cannot use Config.%s: %s", name, reason))
		}
	}
	return err
}
