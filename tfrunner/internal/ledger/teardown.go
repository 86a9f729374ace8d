package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// An attempt is one try at destroying.
type attempt struct {
	pause   time.Duration
	refresh bool
}

// attempts is the heart of the recipe that Teardown and the watchdog's script both follow.
// A refresh finds objects that are already gone, but a failing data source blocks it.
var attempts = []attempt{{refresh: true}, {refresh: false}, {pause: 2 * time.Second, refresh: true}}

func (e *Entry) destroyArgs(a attempt) []string {
	return []string{"destroy", "-json", "-auto-approve", "-input=false", "-lock-timeout=1m", engine.Parallelism(e.Record.Parallelism),
		fmt.Sprintf("-refresh=%t", a.refresh), "-var-file=" + e.VarFile()}
}

func (e *Entry) stateArgs(subcommand string, addresses ...string) []string {
	return append(e.terraform(nil).WithVars("state", subcommand), addresses...)
}

// terraform returns the settings for commands in a loaded entry's copy.
func (e *Entry) terraform(env map[string]string) engine.Terraform {
	tf := engine.Terraform{
		Binary:  e.Record.Binary,
		Tofu:    e.Record.Tofu,
		Dir:     e.Workdir(),
		VarFile: e.VarFile(),
		Env:     env,
		Hold:    e.Hold(),
	}
	tf.Version, _ = version.NewVersion(e.Record.Version)
	if _, err := os.Stat(tf.Binary); err != nil {
		tf.Binary = e.path(engineFile)
	}
	return tf
}

// A Crew does the parts of a teardown that depend on who is running it.
type Crew struct {
	// Connect returns Terraform's environment. It is called before each command.
	Connect   func() (map[string]string, error)
	OnMessage func(engine.Message)

	// Fresh says that the state was written a moment ago, so a first try can do without a refresh.
	Fresh bool
}

// Restore puts the copy that was last applied back in its place, and reports whether it had been set aside.
func (e *Entry) Restore() (bool, error) {
	if _, err := os.Stat(e.path(appliedDir)); err != nil {
		return false, nil //nolint:nilerr // nothing was set aside
	}
	if err := e.discard(treeDir); err != nil {
		return true, err
	}
	return true, os.Rename(e.path(appliedDir), e.Tree())
}

// Teardown destroys the survivors of a restored and settled entry, and fails unless none is left.
// It leaves the copy changed, so that it must be made again before another plan.
func (e *Entry) Teardown(ctx context.Context, crew Crew) (err error) {
	if err := replica.CopyFiles(e.path(overlayDir), e.Tree(), nil); err != nil {
		return err
	}
	if err := e.spareImported(ctx, crew); err != nil {
		return err
	}

	tries := slices.Clone(attempts)
	if crew.Fresh {
		tries[0], tries[1] = tries[1], tries[0]
	}
	for _, a := range tries {
		failure := e.destroy(ctx, crew, a)
		if survivors, err := e.Survivors(); len(survivors) == 0 || err != nil {
			return err
		}
		if err = failure; err == nil {
			err = errors.New("destroy reported success, but the state is not empty")
		}
		if ctx.Err() != nil {
			break
		}
	}
	return err
}

// Survivors returns the objects in the state that the sandbox created.
func (e *Entry) Survivors() ([]statefile.Object, error) {
	if !e.Record.Armed() {
		return nil, nil
	}
	state, err := e.State()
	return slices.DeleteFunc(state.Objects(), e.imported), err
}

func (e *Entry) imported(o statefile.Object) bool {
	return slices.Contains(e.Record.Imported, o.Address)
}

// spareImported takes the objects that the sandbox did not create out of its state.
func (e *Entry) spareImported(ctx context.Context, crew Crew) error {
	state, err := e.State()
	var addresses []string
	for _, o := range state.Objects() {
		if e.imported(o) {
			addresses = append(addresses, o.Address)
		}
	}
	if addresses == nil {
		return err
	}
	env, err := crew.Connect()
	if err == nil {
		_, err = e.terraform(env).Capture(ctx, e.stateArgs("rm", addresses...)...)
	}
	if err != nil {
		return fmt.Errorf("spare the imported %s: %w", strings.Join(addresses, ", "), err)
	}
	return nil
}

func (e *Entry) destroy(ctx context.Context, crew Crew, a attempt) error {
	select {
	case <-ctx.Done():
	case <-time.After(a.pause):
	}
	env, err := crew.Connect()
	if err != nil {
		return err
	}
	log := e.path("destroy.log")
	defer os.Remove(log)
	_, err = e.terraform(env).Run(ctx, engine.Command{Args: e.destroyArgs(a), Log: log, OnMessage: crew.OnMessage})
	return err
}
