package terratestcompat

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gruntwork-io/terratest/modules/logger"
	"github.com/gruntwork-io/terratest/modules/terraform"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Config returns the settings that mean to tfrunner what o means to Terratest. Vars become the
// text that Terratest gives -var, and rank below VarFiles unless SetVarsAfterVarFiles is set.
//
// The error names each field that is set and cannot carry over; the Config holds all the others.
// Lock, PlanFilePath, NoColor, NoStderr and OutputMaxLineSize are not needed: state is always locked,
// plans are always saved, and output is read as data. Only [tfrunner.Open] accepts a BackendConfig.
func Config(o *terraform.Options) (tfrunner.Config, error) {
	if o == nil {
		return tfrunner.Config{}, errors.New("the Options are nil")
	}
	cfg := tfrunner.Config{
		Dir:              cmp.Or(o.TerraformDir, "."),
		Binary:           o.TerraformBinary,
		Vars:             variables(o),
		Env:              environment(o),
		Backend:          backend(o),
		Parallelism:      max(o.Parallelism, 0),
		WarningsAsErrors: slices.ContainsFunc(slices.Collect(maps.Keys(o.WarningsAsErrors)), matchesAnything),
	}
	if filepath.Base(cfg.Binary) != cfg.Binary && cfg.Binary != "" {
		cfg.Binary = fromModule(o, cfg.Binary)
	}

	var errs []error
	refuse := func(field string, set bool, advice any) {
		if set {
			errs = append(errs, fmt.Errorf("cannot carry over Options.%s: %v", field, advice))
		}
	}
	var err error
	cfg.Retry, err = retry(o)
	refuse("RetryableTerraformErrors", err != nil, err)
	cfg.LockTimeout, err = time.ParseDuration(cmp.Or(o.LockTimeout, "0"))
	refuse("LockTimeout", err != nil, err)

	ordinaryLoggers := []*logger.Logger{nil, logger.Default, logger.Discard, logger.Terratest, logger.TestingT}
	refuse("Logger", !slices.Contains(ordinaryLoggers, o.Logger), "set Config.Logger, which is a *slog.Logger")
	refuse("MigrateState", o.MigrateState, "tfrunner never moves state; run init -migrate-state yourself")
	refuse("PluginDir", o.PluginDir != "", "name the directory as a filesystem_mirror in the CLI configuration")
	refuse("Reconfigure", o.Reconfigure, "a sandbox always starts afresh; before Open, remove the .terraform directory")
	refuse("Targets", len(o.Targets) > 0, "pass tfrunner.Target to Runner.Plan")
	refuse("TerraformBinary", strings.HasPrefix(filepath.Base(o.TerraformBinary), "terragrunt"), "tfrunner runs Terraform and OpenTofu, but not Terragrunt")
	refuse("Upgrade", o.Upgrade, "the lock file is always honoured; without one, the newest providers are used")
	refuse("WarningsAsErrors", len(o.WarningsAsErrors) > 0 && !cfg.WarningsAsErrors,
		"Config.WarningsAsErrors takes all warnings or none; for some, read Runner.Warnings")
	return cfg, errors.Join(errs...)
}

func matchesAnything(pattern string) bool { return pattern == "" || pattern == ".*" || pattern == ".+" }

// fromModule resolves a path as a process that runs in the module's directory would.
func fromModule(o *terraform.Options, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	dir, err := filepath.EvalSymlinks(cmp.Or(o.TerraformDir, "."))
	if err != nil { // which the runner will report
		dir = o.TerraformDir
	}
	if joined := filepath.Join(dir, path); filepath.Base(joined) != joined {
		return joined
	}
	return path
}

func variables(o *terraform.Options) []tfvars.Source {
	var flags, files []tfvars.Source
	for _, name := range slices.Sorted(maps.Keys(o.Vars)) {
		flags = append(flags, tfvars.Flag(name+"="+text(o.Vars[name])))
	}
	for _, path := range o.VarFiles {
		files = append(files, tfvars.File(fromModule(o, path)))
	}
	if o.SetVarsAfterVarFiles {
		return slices.Concat(files, flags)
	}
	return slices.Concat(flags, files)
}

// text returns a value as Terratest writes it on a command line.
func text(value any) string {
	args := terraform.FormatTerraformVarsAsArgs(map[string]any{"": value})
	return strings.TrimPrefix(args[len(args)-1], "=")
}

func environment(o *terraform.Options) map[string]string {
	if o.SshAgent == nil {
		return maps.Clone(o.EnvVars)
	}
	env := map[string]string{}
	maps.Copy(env, o.EnvVars)
	env["SSH_AUTH_SOCK"] = o.SshAgent.SocketFile()
	return env
}

func backend(o *terraform.Options) map[string]string {
	if len(o.BackendConfig) == 0 {
		return nil
	}
	settings := map[string]string{}
	for name, value := range o.BackendConfig {
		settings[name] = text(value)
	}
	return settings
}

func retry(o *terraform.Options) (tfrunner.Retry, error) {
	var patterns []*regexp.Regexp
	for _, expr := range slices.Sorted(maps.Keys(o.RetryableTerraformErrors)) {
		pattern, err := regexp.Compile(expr)
		if err != nil {
			return tfrunner.Retry{}, err
		}
		patterns = append(patterns, pattern)
	}
	if len(patterns) == 0 || o.MaxRetries <= 0 {
		return tfrunner.Retry{}, nil
	}
	return tfrunner.Retry{
		Attempts: o.MaxRetries + 1,
		Delay:    max(o.TimeBetweenRetries, time.Millisecond), // since zero would mean the default
		Transient: func(e *tfrunner.Error) bool {
			printed := asPrinted(e)
			return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(printed) })
		},
	}, nil
}

// asPrinted lays out a failure much as Terraform does, which is what Terratest's patterns were written for.
func asPrinted(e *tfrunner.Error) string {
	var b strings.Builder
	for _, d := range e.Diagnostics {
		heading := "Error"
		if d.Severity == tfrunner.SeverityWarning {
			heading = "Warning"
		}
		fmt.Fprintf(&b, "\n%s: %s\n\n", heading, d.Summary)
		if d.Address != "" {
			fmt.Fprintf(&b, "  with %s,\n\n", d.Address)
		}
		fmt.Fprintln(&b, d.Detail)
	}
	return b.String() + e.Output
}
