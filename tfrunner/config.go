package tfrunner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Config says what a [Runner] runs, and how. Dir or FS is required, and the rest is optional.
// Most programs need only the first group of fields. [Sandbox] and [Open] each refuse the groups that are for the other.
type Config struct {
	// == The module ==
	//
	// Dir is the root module's directory. For a sandbox it may be a Terragrunt unit.
	Dir string
	// Vars set variables, and the last wins. They rank above the environment and the module's own variable files.
	Vars []tfvars.Source
	// Env is laid over this process's environment, for Terraform and its providers.
	Env map[string]string
	// Workspace names the Terraform workspace. The default is TF_WORKSPACE, or else for Open the one selected in Dir.
	// Open creates it on first use, unless its name looks like a misspelling of one that exists.
	Workspace string
	// Include lists files and directories that the module uses by paths known only at run time, relative to Dir.
	// A sandbox copies them, and [Runner.SavePlan] binds a plan to them. Other paths are found without it.
	Include []string

	// == How Terraform runs ==
	//
	// Binary names Terraform or OpenTofu. The default is TFRUNNER_BINARY, or else
	// one on PATH that fits the module's required_version, or else a download.
	Binary string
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

	// == Logs, progress and coverage ==
	//
	// Logger is told of each command, and at debug level of all that Terraform prints. Secrets are masked.
	Logger *slog.Logger
	// OnEvent is told of progress, one event at a time. It must not call the Runner.
	OnEvent func(Event)
	// Coverage, if set, is told what each plan, apply and check exercises. Many runners may share one.
	Coverage *tfcover.Profile

	// == Open only: the backend ==
	//
	// Backend holds settings for the module's backend. They override BackendFiles, and never appear in a command line.
	Backend map[string]string
	// BackendFiles name files of backend settings, as -backend-config does.
	BackendFiles []string

	// == Sandbox only: what it runs ==
	//
	// FS holds the module and all that it uses, as an embed.FS does. Dir is then a path within it.
	FS fs.FS
	// Mocks stand in for providers, which then need no credentials and call no API.
	Mocks []Mock
	// Suite, if set, makes a sandbox for [Runner.Test]: it takes in the module's test files, and needs no variable to be set.
	Suite *Suite

	// == Sandbox only: how long it lives ==
	//
	// Name tells the sandbox from others, in a sweep and when it is kept.
	Name string
	// Needs lists sandboxes whose objects this one uses. If the process dies, they are destroyed after this one.
	Needs []*Runner
	// Keep spares the sandbox from Close, the supervisor and sweeps, until Destroy empties it or a sweep
	// picks it. The next sandbox with Keep and the same Name and module resumes its state.
	Keep bool
	// SameAccount resumes a kept sandbox under other credentials, even if its providers cannot show the account to be the same.
	SameAccount bool

	// == Sandbox only: what it may touch ==
	//
	// AllowImports lets a plan import objects, and a create take over one that exists. Teardown leaves them alive.
	AllowImports bool
	// AllowDeployed lets real providers apply a module that has a backend, a cloud block or a state with objects, or calls one.
	// Its creates may overwrite live objects of the same names, which teardown then destroys.
	AllowDeployed bool
	// Deployed lists directories of modules that count as deployed though they show no sign, as a Terragrunt unit's source does.
	Deployed []string
	// SkipProvisioners runs no provisioner at all. Those of mocked objects never run.
	SkipProvisioners bool
}

// Retry says which failures of init, Plan, Deploy and Destroy are tried again.
// The zero value retries only init's network failures.
type Retry struct {
	// Transient reports whether a failure may pass by itself.
	Transient func(*Error) bool
	// Attempts counts the first try too. The default is 3.
	Attempts int
	// Delay is about the first wait, and doubles up to a minute or itself. The default is a second.
	Delay time.Duration
}

// A Provider runs within this process, in place of the one that Terraform would install.
// Set either V6 or V5. It is called for each configuration of the provider, and should return a new
// server each time. The server sees this process's environment and directory, not Terraform's.
type Provider struct {
	Source string // as in required_providers, such as "hashicorp/aws"
	V6     func() tfprotov6.ProviderServer
	V5     func() tfprotov5.ProviderServer
}

func served(list []Provider) (all []providers.Served) {
	for _, p := range list {
		all = append(all, providers.Served(p))
	}
	return all
}

// Share returns cfg for use with many modules, or with several versions of one. A variable, mock or stub that
// a module does not use is then no error. After all have been planned, unused returns an error for those that none used.
func Share(cfg Config) (shared Config, unused func() error) {
	sources, unusedVars := tfvars.Share(cfg.Vars...)
	usage := mockset.NewUsage()
	cfg.Vars, cfg.Mocks = sources, slices.Clone(cfg.Mocks)
	for i := range cfg.Mocks {
		cfg.Mocks[i].shared = usage
	}
	return cfg, func() error { return errors.Join(unusedVars(), usage.Unused("none of the modules uses it")) }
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

// refuse returns an error for each of the named fields that is set.
func (c Config) refuse(reason string, fields ...string) (err error) {
	for _, name := range fields {
		field := reflect.ValueOf(c).FieldByName(name)
		if empty := field.IsZero() || (field.Kind() == reflect.Slice || field.Kind() == reflect.Map) && field.Len() == 0; !empty {
			err = errors.Join(err, fmt.Errorf("cannot use Config.%s: %s", name, reason))
		}
	}
	return err
}
