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
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

// A renderer runs `terragrunt render` in a unit, with all that it writes kept in a temporary directory.
type renderer struct {
	program, dir, scratch string
	env                   map[string]string
}

func (u *Unit) newRenderer(ctx context.Context) (*renderer, error) {
	r := &renderer{program: u.lookPath("terragrunt"), dir: u.Dir, env: u.environment()}
	if r.program == "" {
		return nil, fmt.Errorf("%s is a Terragrunt unit, and terragrunt is not on PATH; install version 1.0 or later", u.Dir)
	}
	// These would change what is read or printed, write it into the unit, or make a backend's bucket.
	maps.DeleteFunc(r.env, func(name, _ string) bool {
		return strings.HasPrefix(name, "TG_LOG_") || strings.HasPrefix(name, "TG_RENDER_") ||
			slices.Contains([]string{"TG_BACKEND_BOOTSTRAP", "TG_CONFIG", "TG_WORKING_DIR"}, name)
	})
	scratch, err := os.MkdirTemp("", "tfrunner-terragrunt")
	if err != nil {
		return nil, err
	}
	r.scratch = scratch
	maps.Copy(r.env, map[string]string{
		"TG_DOWNLOAD_DIR": filepath.Join(scratch, "cache"), "TG_NON_INTERACTIVE": "true", "TG_NO_COLOR": "true",
		"TG_LOG_FORMAT": "json", "TG_LOG_LEVEL": "warn", "TG_LOG_SHOW_ABS_PATHS": "true",
	})
	if name := cmp.Or(u.engine(""), u.lookPath("terraform")); name != "" {
		var binary install.Binary
		if binary, err = u.find(ctx, name); err == nil {
			r.env["TG_TF_PATH"], err = wrap(binary.Path, scratch)
		}
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *renderer) close() { _ = os.RemoveAll(r.scratch) } // it is in the system's temporary directory

// wrap returns a program that is the engine, but leaves no lock file after an init within scratch.
// To read a dependency's outputs Terragrunt runs init on a copy, and would copy the lock file back into the checkout.
func wrap(binary, scratch string) (string, error) {
	scratch, err := filepath.EvalSymlinks(scratch)
	if err != nil || runtime.GOOS == "windows" {
		return binary, err
	}
	script := fmt.Sprintf(`#!/bin/sh
[ "$1" = init ] || exec %[1]s "$@"
%[1]s "$@" || exit
case $(pwd -P) in %[2]s/*) rm -f .terraform.lock.hcl ;; esac
`, engine.Quote(binary), engine.Quote(scratch))
	path := filepath.Join(scratch, filepath.Base(binary))
	return path, os.WriteFile(path, []byte(script), 0o700)
}

func (u *Unit) environment() map[string]string {
	env := engine.ProcessEnv()
	maps.Copy(env, u.options.Env)
	env["CHECKPOINT_DISABLE"] = "1"
	return env
}

func (u *Unit) find(ctx context.Context, binary string) (install.Binary, error) {
	return install.Find(ctx, install.Options{Path: binary, Dir: u.Dir, Env: u.options.Env, AnyDir: true, Logger: u.options.Logger})
}

// lookPath searches the PATH of the unit's environment, and returns "" if the program is not there.
func (u *Unit) lookPath(program string) string {
	for _, dir := range filepath.SplitList(u.getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// render returns what Terragrunt prints, and its warnings.
func (r *renderer) render(ctx context.Context, flags ...string) (text string, warnings []string, err error) {
	cmd := exec.CommandContext(ctx, r.program, append([]string{"render"}, flags...)...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.dir, engine.Terraform{Env: r.env}.Environ(), &stdout, &stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	err = cmd.Run()
	if ctx.Err() != nil {
		return "", nil, engine.ContextError(ctx)
	}

	warnings, complaints := readLog(stderr.String())
	if err != nil {
		return "", nil, fmt.Errorf("terragrunt render failed in %s: %w\n  %s", r.dir, err, strings.Join(complaints, "\n  "))
	}
	for _, warning := range warnings {
		// Render goes on with empty text for each value that it could not work out.
		if fault, found := strings.CutPrefix(warning, "Failed to decode inputs "); found {
			if strings.Contains(fault, `"outputs"`) {
				fault += " Apply the dependency first, or give it mock_outputs."
			}
			return "", nil, errors.New("terragrunt cannot evaluate the unit: " + fault)
		}
	}
	return stdout.String(), warnings, nil
}

var quotedSource = regexp.MustCompile(`^\s+\d+: |^with `)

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
