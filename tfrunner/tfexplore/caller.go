package tfexplore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A root module's variables are always known, and sensitive only if it says so. The others take a module that calls it.

const sourceMark = "\x00source"

// callerText returns a module that calls the explored one with a probe, and the secrets that it takes as variables.
func (e *explorer) callerText(p inputs.Probe) (text string, secrets tfvars.Values) {
	var declared, arguments strings.Builder
	secrets = tfvars.Values{}
	for _, v := range e.baseVars.Variables() {
		switch value, secret := e.space.Value(p.Input, v.Name); {
		case strings.HasPrefix(p.Argument, v.Name+" = "):
			fmt.Fprintln(&arguments, p.Argument)
		case v.Origin.Layer == tfvars.FromDefault && (secret || !p.SetsAny([]string{v.Name})):
		case secret:
			secrets[v.Name] = value
			fmt.Fprintf(&arguments, "%s = var.%[1]s\n", v.Name)
			fmt.Fprintf(&declared, "variable %q {\ntype = any\n%s = true\n}\n\n", v.Name, map[bool]string{false: "sensitive", true: "ephemeral"}[v.Ephemeral])
		default:
			fmt.Fprintf(&arguments, "%s = %s\n", v.Name, inputs.Written(value))
		}
	}
	return fmt.Sprintf("%sresource \"terraform_data\" \"later\" {\ninput = \"known after apply\"\n}\n\nmodule \"it\" {\nsource = %s\n\n%s}\n",
		&declared, sourceMark, &arguments), secrets
}

// writeCaller makes dir a root module with the given text, and with the lock file and the mocks of the module that it
// calls. It returns the path from one to the other.
func writeCaller(dir, module, text string) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if path, err = filepath.Rel(fspath.Real(dir), fspath.Real(module)); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(module)
	for _, entry := range entries {
		if name := entry.Name(); name == ".terraform.lock.hcl" || strings.HasSuffix(name, ".auto.tfmock.hcl") {
			data, unread := os.ReadFile(filepath.Join(module, name))
			err = errors.Join(err, unread, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		}
	}
	return path, errors.Join(err, writeCall(dir, path, text))
}

func writeCall(dir, path, text string) error {
	if path = filepath.ToSlash(path); !source.IsLocal(path) {
		path = "./" + path
	}
	text = strings.Replace(text, sourceMark, inputs.Written(cty.StringVal(path)), 1)
	return os.WriteFile(filepath.Join(dir, "main.tf"), hclwrite.Format([]byte(text)), 0o600)
}

// hasCallers reports whether a module may be called by another, as one that is deployed itself is not.
func hasCallers(cfg tfrunner.Config) bool {
	if cfg.FS != nil {
		return true
	}
	m, err := source.Load(cfg.Dir, true)
	return err == nil && guard.Backend(m) == "" && len(m.OfType("import")) == 0 && !terragrunt.IsUnit(cfg.Dir)
}

var repetitionFault = regexp.MustCompile(`^Invalid (count|for_each|dynamic for_each) `)

// probe plans each of the probes through a caller. A count or a for_each that fails there, and not with plain values, is a finding.
func (e *explorer) probe(ctx context.Context, probes []inputs.Probe) (err error) {
	top, err := os.MkdirTemp("", "tfrunner-caller-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(top)) }()
	runner, path, err := e.openCaller(ctx, top)
	defer func() { err = errors.Join(err, runner.Close()) }()
	if failed, ok := errors.AsType[*tfrunner.Error](err); ok && ctx.Err() == nil {
		e.result.Untried = fmt.Sprintf("The module does not plan when another calls it: %v", failed)
		return nil
	} else if err != nil {
		return err
	}
	installed := filepath.Join(".terraform", "modules", "it.")
	for _, p := range probes {
		text, secrets := e.callerText(p)
		if err := writeCall(runner.Dir(), path, text); err != nil {
			return err
		}
		e.result.Plans++
		_, faults, err := planWith(ctx, runner, secrets)
		if err != nil {
			return err
		}
		for _, f := range faults {
			if key, remote := strings.CutPrefix(f.file, installed); remote {
				f.file = filepath.Join(filepath.Dir(installed), key)
			} else {
				f.file, _ = filepath.Rel(path, f.file)
			}
			f.address = strings.TrimPrefix(f.address, "module.it.")
			if repetitionFault.MatchString(f.summary) && !e.gives(ctx, p.Input, f.cause) {
				found := e.finding(f, p.Input, true)
				name, value, _ := strings.Cut(p.Argument, " = ")
				found.ID += fmt.Sprintf(" when %s is %s", name, map[bool]string{false: "sensitive", true: "unknown"}[strings.Contains(value, inputs.Later)])
				found.Argument, found.caller = e.basePlan.Mask(p.Argument), e.basePlan.Mask(text)
				found.Misuse = e.excuse(f, name, value)
				found.advice = found.Misuse != ""
				e.report(found)
			}
		}
	}
	return nil
}

// excuse says why a module need not take the value that a probe gives a variable, or returns "" if it should.
func (e *explorer) excuse(f fault, name, value string) string {
	switch places := e.config.Tree.At(f.file, hcl.Pos{Line: f.line}); {
	case slices.ContainsFunc(e.config.Tree.OfType("provider"), (*source.Block).HasSettings):
		return "a module that configures its own provider is seldom called by another"
	case value == inputs.Later && len(places) > 0 && places[0].Block.Type == "data":
		return name + " decides on a lookup, and so is meant for an object that exists already"
	}
	return ""
}

// openCaller returns a sandbox for a caller below top that has planned the base input, and the path from that to the module.
func (e *explorer) openCaller(ctx context.Context, top string) (_ *tfrunner.Runner, path string, err error) {
	cfg, module := e.cfg, e.cfg.Dir
	if cfg.FS != nil {
		module = filepath.Join(top, "fs", cfg.Dir)
		if err := os.CopyFS(filepath.Join(top, "fs"), cfg.FS); err != nil {
			return nil, "", err
		}
	}
	cfg.Dir, cfg.FS, cfg.Binary, cfg.Coverage = filepath.Join(top, "caller"), nil, e.runners[0].Binary().Path, &tfcover.Profile{}
	cover.Mute(cover.In(cfg.Coverage))
	text, secrets := e.callerText(inputs.Probe{})
	if path, err = writeCaller(cfg.Dir, module, text); err != nil {
		return nil, "", err
	}
	cfg.Vars, cfg.Include = []tfvars.Source{secrets}, slices.Clone(cfg.Include)
	for i, name := range cfg.Include {
		cfg.Include[i] = fspath.From(path, name)
	}
	runner, err := tfrunner.Sandbox(ctx, cfg)
	if err == nil {
		e.result.Plans++
		_, err = runner.Plan(ctx)
	}
	return runner, path, err
}
