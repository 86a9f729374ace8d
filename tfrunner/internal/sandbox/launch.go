package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
)

// A launched is the result of one command.
type launched struct {
	Exit   engine.Exit
	Report providers.Report
}

// launch runs one command on the sandbox's providers and state. It returns when
// the changes that the command began have ended too, even if Terraform has died.
func (x *executor) launch(ctx context.Context, p engine.Process) (launched, error) {
	return x.launchIn(ctx, nil, p)
}

func (x *executor) launchIn(ctx context.Context, session *providers.Session, p engine.Process) (result launched, err error) {
	if p.Env, err = x.environment(p.Env, session); err != nil {
		return result, err
	}
	p.Grace = cmp.Or(p.Grace, x.killAfter())
	command := p.Args[0]
	if !slices.Contains([]string{"plan", "apply", "destroy", "test"}, command) {
		result.Exit, err = engine.Launch(ctx, p)
		result.Report = x.host.Report()
		return result, err
	}

	flags, err := x.enter(command)
	if err == nil {
		p.Args = slices.Insert(p.Args, 1, flags...)
		result.Exit, err = engine.Launch(ctx, p)
	}
	if last := x.leave(); last {
		drain, cancel := context.WithTimeout(context.Background(), p.Grace)
		defer cancel()
		x.host.Drain(drain)
	}
	result.Report = x.host.Report()
	if command != "plan" || err != nil || result.Exit.Failure != "" {
		result.Exit.Fault = x.checkStorage()
	}
	if x.server == nil && (command == "apply" || command == "destroy") {
		_ = x.entry.KeepGoodState() // else the earlier copy stays
	}
	return result, err
}

// enter points a command at the state, and returns any flags that this takes.
func (x *executor) enter(command string) (flags []string, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.running++
	switch {
	case command == "test": // which keeps its state to itself
		return nil, x.backend.drop()
	case x.server == nil:
		return []string{"-state=" + x.entry.StatePath()}, x.backend.drop()
	case command == "apply": // of a saved plan, which names its backend
		return nil, replica.RemoveBackend(x.backend.dir)
	}
	return nil, x.backend.use("http", x.server.settings())
}

// leave puts the copy at rest after the last of the commands that are running, and reports whether this is it.
func (x *executor) leave() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.running--; x.running == 0 {
		_ = x.backend.rest() // fails only with the disk, which is checked next
	}
	return x.running == 0
}

// checkStorage returns a diagnostic if what a command did may not have been stored.
// Terraform cannot be relied on to say so, since its output goes to the same disk.
func (x *executor) checkStorage() (fault *engine.Diagnostic) {
	if x.server != nil {
		if err := x.server.takeFailure(); err != nil {
			fault = &engine.Diagnostic{Severity: "error", Summary: "The state could not be saved", Detail: err.Error()}
		}
	}
	if diskIsFull(x.Dir) {
		fault = &engine.Diagnostic{Severity: "error", Summary: "The disk is full", Detail: fmt.Sprintf(
			"There is no space left in %s, so the state may be incomplete. Free some, or move TFRUNNER_HOME.", filepath.Dir(x.Dir))}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.damaged = x.damaged || fault != nil
	return fault
}

func diskIsFull(dir string) bool {
	const probeSize = 256 << 10
	probe, err := os.CreateTemp(dir, ".probe")
	if err == nil {
		_, err = probe.Write(make([]byte, probeSize))
		probe.Close()
		os.Remove(probe.Name())
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		err != nil && strings.Contains(err.Error(), "not enough space") // as Windows says it
}
