package terragrunt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/git"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

// A tool runs Terragrunt in a view, with all else that it writes kept in a temporary directory.
type tool struct {
	program, scratch string
	view             *View
	env              map[string]string
	withholds        bool // it lacks the credentials of mocked providers
}

func newTool(v *View, o Options) (*tool, error) {
	t := &tool{program: o.lookPath("terragrunt"), view: v, env: account.WithholdCredentials(o.environment(), o.mocked, o.real), withholds: len(o.mocked) > 0}
	if t.program == "" {
		return nil, errors.New("terragrunt is not on PATH, and a unit or a stack needs it; install version 1.0 or later")
	}
	// These would change what is read or printed, write it into the unit, or make a backend's bucket. Their former names count too.
	maps.DeleteFunc(t.env, func(name, _ string) bool {
		name = strings.Replace(name, "TERRAGRUNT_", "TG_", 1)
		fetchesCredentials := strings.HasPrefix(name, "TG_IAM_") || name == "TG_AUTH_PROVIDER_CMD"
		return fetchesCredentials && o.mocksAWS() || strings.HasPrefix(name, "TG_LOG_") || strings.HasPrefix(name, "TG_RENDER_") || strings.HasPrefix(name, "TG_FILTER") ||
			slices.Contains([]string{"TG_BACKEND_BOOTSTRAP", "TG_CONFIG", "TG_WORKING_DIR", "TG_SOURCE", noHooks, "PWD"}, name) || slices.Contains(git.Redirections, name)
	})
	scratch, err := os.MkdirTemp("", "tfrunner-terragrunt")
	if err != nil {
		return nil, err
	}
	t.scratch = fspath.Real(scratch)
	maps.Copy(t.env, map[string]string{
		"TG_DOWNLOAD_DIR": filepath.Join(t.scratch, "cache"), "TG_NON_INTERACTIVE": "true", "TG_NO_COLOR": "true", "TG_NO_AUTO_PROVIDER_CACHE_DIR": "true",
		"TG_LOG_FORMAT": "json", "TG_LOG_LEVEL": "warn", "TG_LOG_SHOW_ABS_PATHS": "true",
		"GIT_OPTIONAL_LOCKS": "0", commandVar: v.Command,
	})
	return t, nil
}

func (t *tool) close() { _ = os.RemoveAll(t.scratch) } // it is in the system's temporary directory

// useEngine chooses the engine with which Terragrunt reads the outputs of the unit's dependencies.
func (t *tool) useEngine(ctx context.Context, u *Unit) error {
	name := cmp.Or(u.engine(""), u.options.lookPath("terraform"))
	if name == "" && len(u.options.Applied) == 0 {
		return nil
	}
	binary, err := u.find(ctx, name)
	if err == nil {
		t.env["TG_TF_PATH"], err = wrap(binary.Path, t.scratch)
	}
	return err
}

// wrap returns a program that is the engine, but leaves no lock file after an init within scratch.
// To read a dependency's outputs Terragrunt runs init on a copy, and would copy the lock file back into the checkout.
// For a stand-in it answers by itself, which saves two processes.
func wrap(binary, scratch string) (string, error) {
	if runtime.GOOS == "windows" {
		return binary, nil
	}
	script := fmt.Sprintf(`#!/bin/sh
for name in handed-*.tf; do
  [ -f %[2]s/"$name.outputs" ] || continue
  [ "$1" != output ] || exec cat %[2]s/"$name.outputs"
  exit 0
done
[ "$1" = init ] || exec %[1]s "$@"
%[1]s "$@" || exit
case $(pwd -P) in %[2]s/*) rm -f .terraform.lock.hcl ;; esac
`, engine.Quote(binary), engine.Quote(scratch))
	path := filepath.Join(scratch, filepath.Base(binary))
	return path, os.WriteFile(path, []byte(script), 0o700)
}

func (o Options) environment() map[string]string {
	env := engine.Overlay(o.Env)
	env["CHECKPOINT_DISABLE"] = "1"
	return env
}

func (u *Unit) find(ctx context.Context, binary string) (install.Binary, error) {
	return install.Find(ctx, install.Options{Path: binary, Dir: u.Files(), Env: u.options.Env, AnyDir: true, Logger: u.options.Logger})
}

// lookPath searches the PATH of the unit's environment, and returns "" if the program is not there.
func (o Options) lookPath(program string) string {
	for _, dir := range filepath.SplitList(o.getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// run runs Terragrunt in the view's copy of dir, and returns what it prints and its warnings.
func (t *tool) run(ctx context.Context, dir string, args ...string) (text string, warnings []string, err error) {
	cmd := exec.CommandContext(ctx, t.program, args...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = t.view.Path(dir), engine.Terraform{Env: t.env}.Environ(), &stdout, &stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	err = cmd.Run()
	if ctx.Err() != nil {
		return "", nil, engine.ContextError(ctx)
	}
	warnings, complaints := readLog(strings.ReplaceAll(stderr.String(), filepath.ToSlash(t.view.root), ""))
	if err != nil {
		if t.withholds {
			complaints = append(complaints, "Terragrunt gets no credentials for a mocked provider.")
		}
		return "", nil, fmt.Errorf("terragrunt %s failed in %s: %w\n  %s", args[0], dir, err, strings.Join(complaints, "\n  "))
	}
	return stdout.String(), warnings, nil
}

var errUnevaluated = errors.New("terragrunt cannot evaluate the unit")

// render returns the unit's settings, and Terragrunt's warnings.
func (t *tool) render(ctx context.Context, u *Unit, flags ...string) (text string, warnings []string, err error) {
	t.env[commandVar] = u.command
	text, warnings, err = t.run(ctx, u.Dir, append([]string{"render"}, flags...)...)
	for _, warning := range warnings {
		// Render goes on with empty text for each value that it could not work out.
		if fault, found := strings.CutPrefix(warning, "Failed to decode inputs "); found {
			if strings.Contains(fault, `"outputs"`) {
				fault += " Apply the dependency first, run it together with this unit, or give it mock_outputs."
			}
			return "", nil, fmt.Errorf("%w: %s", errUnevaluated, fault)
		}
	}
	return t.view.restorePaths(text), warnings, err
}

var quotedSource = regexp.MustCompile(`^\s+\d+: |^with |^\s*[\w-]+[.\[].* (as|set to) |^[,.]\s*$`)

// readLog returns Terragrunt's warnings, and its other lines but those that quote the configuration or its values.
func readLog(log string) (warnings, others []string) {
	for line := range strings.Lines(log) {
		var entry struct{ Level, Msg string }
		if json.Unmarshal([]byte(line), &entry) != nil {
			entry.Msg = line
		}
		switch text := strings.TrimSpace(entry.Msg); {
		case text == "" || quotedSource.MatchString(entry.Msg):
		case entry.Level == "warn":
			warnings = append(warnings, text)
		default:
			others = append(others, text)
		}
	}
	return warnings, others
}

// dependOnAncestors tells `go test` of the files that a unit is likely to include: those above it in its repository.
func dependOnAncestors(dir string) {
	for top := false; !top; dir = filepath.Dir(dir) {
		top = dir == filepath.Dir(dir)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			top = top || entry.Name() == ".git"
			if included.MatchString(entry.Name()) {
				testcache.DependOn(filepath.Join(dir, entry.Name()))
			}
		}
	}
}

var included = regexp.MustCompile(`\.(hcl|tfvars|json|ya?ml)$`)
