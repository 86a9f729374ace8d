package terratestcompat

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gruntwork-io/terratest/modules/logger"
	"github.com/gruntwork-io/terratest/modules/terraform"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Config returns the settings that mean to tfrunner what o means to Terratest. Variables become the
// text that Terratest gives -var, in Terratest's order: ExtraArgs, MixedVars, Vars, then VarFiles,
// of which the last wins. SetVarsAfterVarFiles swaps the last two. ExtraArgs apply to every command.
//
// The error names each field that is set and cannot carry over, or is not known; the Config holds all the others.
// Lock, PlanFilePath, NoColor, NoStderr and OutputMaxLineSize are not needed: state is always locked,
// plans are always saved, and output is read as data. Only [tfrunner.Open] accepts a BackendConfig.
func Config(o *terraform.Options) (tfrunner.Config, error) {
	if o == nil {
		return tfrunner.Config{}, errors.New("the Options are nil")
	}
	var refused refusals
	extra := extraArguments(o, &refused)
	mixed, err := mixedVariables(o)
	refused.add("MixedVars", err != nil, err)
	cfg := tfrunner.Config{
		Dir:              cmp.Or(o.TerraformDir, "."),
		Binary:           o.TerraformBinary,
		Vars:             slices.Concat(extra.vars, mixed, variables(o)),
		Env:              environment(o),
		Parallelism:      cmp.Or(max(o.Parallelism, 0), extra.parallelism),
		WarningsAsErrors: slices.ContainsFunc(slices.Collect(maps.Keys(o.WarningsAsErrors)), matchesAnything),
	}
	if filepath.Base(cfg.Binary) != cfg.Binary && cfg.Binary != "" {
		cfg.Binary = fromModule(o, cfg.Binary)
	}
	cfg.Backend, cfg.BackendFiles, err = backend(o, extra.backend)
	refused.add("ExtraArgs.Init", err != nil, err)
	cfg.Retry, err = retry(o)
	refused.add("RetryableTerraformErrors", err != nil, err)
	cfg.LockTimeout, err = time.ParseDuration(cmp.Or(o.LockTimeout, extra.lockTimeout.String()))
	refused.add("LockTimeout", err != nil, err)

	ordinaryLoggers := []*logger.Logger{nil, logger.Default, logger.Discard, logger.Terratest, logger.TestingT}
	refused.add("Logger", !slices.Contains(ordinaryLoggers, o.Logger), "set Config.Logger, which is a *slog.Logger")
	refused.add("MigrateState", o.MigrateState, "tfrunner never moves state; run init -migrate-state yourself")
	refused.add("PluginDir", o.PluginDir != "", "name the directory as a filesystem_mirror in the CLI configuration")
	refused.add("Reconfigure", o.Reconfigure, "a sandbox always starts afresh; before Open, remove the .terraform directory")
	refused.add("Stdin", o.Stdin != nil, "tfrunner never lets Terraform prompt; set the variables in Config.Vars")
	refused.add("Targets", len(o.Targets) > 0, "pass tfrunner.Target to Runner.Plan")
	refused.add("TerraformBinary", strings.HasPrefix(filepath.Base(o.TerraformBinary), "terragrunt"), "leave it out; a sandbox takes a Terragrunt unit as Config.Dir, and runs Terraform or OpenTofu itself")
	refused.add("Upgrade", o.Upgrade, "the lock file is always honoured; without one, the newest providers are used")
	refused.add("WarningsAsErrors", len(o.WarningsAsErrors) > 0 && !cfg.WarningsAsErrors,
		"Config.WarningsAsErrors takes all warnings or none; for some, read Runner.Warnings")
	refused.addUnknown("", reflect.ValueOf(*o))
	return cfg, errors.Join(refused...)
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

func mixedVariables(o *terraform.Options) ([]tfvars.Source, error) {
	var args []string
	for i, v := range o.MixedVars {
		if v == nil {
			return nil, fmt.Errorf("element %d is nil", i)
		}
		args = append(args, v.Args()...)
	}
	parsed, err := parseArguments(o, "Apply", args)
	return parsed.vars, err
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

// backend joins BackendConfig, in which a nil value makes the key a file's name, with further -backend-config arguments.
func backend(o *terraform.Options, extra []string) (settings map[string]string, files []string, err error) {
	set := func(name, value string) {
		if settings == nil {
			settings = map[string]string{}
		}
		settings[name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(o.BackendConfig)) {
		if value := o.BackendConfig[name]; value != nil {
			set(name, text(value))
		} else {
			files = append(files, fromModule(o, name))
		}
	}
	for _, arg := range extra {
		if name, value, isSetting := strings.Cut(arg, "="); isSetting {
			set(name, value)
			continue
		}
		files = append(files, fromModule(o, arg))
		if settings != nil {
			err = errors.New("a backend file would override earlier settings, but Config.Backend overrides every file; give the files first")
		}
	}
	return settings, files, err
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
