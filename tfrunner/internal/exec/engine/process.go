package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/tether"
)

// grace is the time that a cancelled Terraform has to finish what is in flight and save its state.
// Some creates cannot be stopped, and a kill would lose them.
const grace = 10 * time.Minute

// A Process describes one run of the engine. It is plain data, so that a supervisor can run it.
type Process struct {
	Path string
	Args []string
	Dir  string
	Env  map[string]string

	// Log, if set, is an existing file that takes all output. A pipe would break, and kill Terraform, if its reader died.
	Log string
	// Grace is the time between an interruption and a kill. The default is ten minutes.
	Grace time.Duration
}

// An Exit is how a process ended.
type Exit struct {
	Stdout, Stderr []byte // unless they went to the log
	Failure        string // such as "exit status 1"; "" for success
	Crashed        bool   // it panicked or was killed, and may not have saved its state

	Fault *Diagnostic // an error that the launcher found, such as a full disk
}

// A Launcher runs a process and waits for it, as [Launch] does.
type Launcher func(context.Context, Process) (Exit, error)

// Launch runs p as a child of this process. Ending ctx interrupts it gently. The error is for a failure to start.
func Launch(ctx context.Context, p Process) (Exit, error) {
	var stdout, stderr bytes.Buffer
	cmd := tether.Command(ctx, p.Path, p.Args...)
	cmd.Dir, cmd.Env, cmd.Grace = p.Dir, Terraform{Env: p.Env}.Environ(), cmp.Or(p.Grace, grace)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Minute
	if p.Log != "" {
		log, err := os.OpenFile(p.Log, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return Exit{}, err
		}
		defer log.Close()
		cmd.Stdout, cmd.Stderr = log, log
	}
	if err := cmd.Start(); err != nil {
		return Exit{}, err
	}
	var exit Exit
	if err := cmd.Wait(); err != nil {
		exit.Failure, exit.Crashed = err.Error(), cmd.ProcessState.ExitCode() != 1
	}
	if exit.Crashed {
		cmd.Kill() // it had no chance to end its own children
	}
	exit.Stdout, exit.Stderr = stdout.Bytes(), stderr.Bytes()
	return exit, nil
}

// launch runs a command. The error is for any failure.
func (tf Terraform) launch(ctx context.Context, args []string, log string) (Exit, error) {
	launch := tf.Launcher
	if launch == nil {
		launch = Launch
	}
	exit, err := launch(ctx, Process{Path: tf.Binary, Args: args, Dir: tf.Dir, Env: tf.Env, Log: log})
	if err == nil && exit.Failure != "" {
		err = errors.New(exit.Failure)
	}
	return exit, err
}
