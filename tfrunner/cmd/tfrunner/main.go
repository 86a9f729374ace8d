// Command tfrunner tests Terraform modules in sandboxes, and inspects and gates plans.
//
// Results go to stdout and progress to stderr. The exit status is 0 for success,
// 1 if a check or a test failed and 2 if the command could not run. See "tfrunner help".
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/interrupt"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

const (
	exitCheckFailed = 1
	exitCannotRun   = 2
)

// A verdict is the error of a command that ran to its end, and has reported a failed check or test.
type verdict string

func (v verdict) Error() string { return string(v) }

const (
	errCheckFailed verdict = "a check failed"
	errTestFailed  verdict = "a test failed"
)

// isVerdict reports whether err is a verdict alone, neither wrapped nor joined. Any other error beside one matters more.
func isVerdict(err error) bool {
	_, is := err.(verdict) //nolint:errorlint // see above
	return is
}

// commands returns every command, in the order of the help.
func commands() []*cli.Command {
	return []*cli.Command{
		interruptible(demoCommand()),
		interruptible(runCommand()),
		interruptible(testCommand()),
		interruptible(exploreCommand()),
		interruptible(upgradeCommand()),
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

// interruptible lets a command clean up: the first Ctrl-C or SIGTERM, or -timeout, only cancels its
// context, and a closed pipe only fails its writes.
func interruptible(cmd *cli.Command) *cli.Command {
	action := cmd.Action
	cmd.Action = func(ctx context.Context, cmd *cli.Command) error {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, stop := interrupt.Context(ctx)
		defer stop()
		if limit := cmd.Duration("timeout"); limit > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the -timeout of %v has passed", limit))
			defer cancel()
		}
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
	if isVerdict(err) {
		os.Exit(exitCheckFailed)
	}
	os.Exit(exitCannotRun)
}
