// Command tfrunner tests Terraform modules in sandboxes, and inspects and gates plans.
//
// Results go to stdout and progress to stderr. The exit status is 0 for success,
// 1 if a check failed and 2 if the command could not run. See "tfrunner help".
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/interrupt"
)

const (
	exitCheckFailed = 1
	exitCannotRun   = 2
)

// errCheckFailed is returned by a command that ran to its end and has reported a failed check.
// Only if it is the command's whole error, neither wrapped nor joined, is the exit status 1.
var errCheckFailed = errors.New("a check failed")

// commands returns every command, in the order of the help.
func commands() []*cli.Command {
	return []*cli.Command{
		interruptible(demoCommand()),
		interruptible(runCommand()),
		interruptible(testCommand()),
		interruptible(exploreCommand()),
		coverCommand(),
		varsCommand(),
		interruptible(planCommand()),
		interruptible(applyCommand()),
		inspectCommand(),
		graphCommand(),
		interruptible(installCommand()),
		interruptible(sweepCommand()),
		versionCommand(),
		helpCommand(),
	}
}

// interruptible lets a command clean up: the first Ctrl-C or SIGTERM only cancels its
// context, and a closed pipe only fails its writes.
func interruptible(cmd *cli.Command) *cli.Command {
	action := cmd.Action
	cmd.Action = func(ctx context.Context, cmd *cli.Command) error {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, stop := interrupt.Context(ctx)
		defer stop()
		return action(ctx, cmd)
	}
	return cmd
}

func main() {
	err := newApp().Run(context.Background(), os.Args)
	if err == nil {
		return
	}
	prefix := console.PainterFor(os.Stderr).Paint(console.Red, "tfrunner:")
	fmt.Fprintln(os.Stderr, prefix, console.Lines(err.Error()))
	if err == errCheckFailed { //nolint:errorlint // any other error beside it matters more
		os.Exit(exitCheckFailed)
	}
	os.Exit(exitCannotRun)
}
