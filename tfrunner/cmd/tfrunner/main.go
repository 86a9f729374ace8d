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

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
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
		varsCommand(),
		versionCommand(),
		helpCommand(),
	}
}

func main() {
	err := newApp().Run(context.Background(), os.Args)
	if err == nil {
		return
	}
	if err == errCheckFailed { //nolint:errorlint // any other error beside it matters more
		os.Exit(exitCheckFailed)
	}
	prefix := console.PainterFor(os.Stderr).Paint(console.Red, "tfrunner:")
	fmt.Fprintln(os.Stderr, prefix, console.Lines(err.Error()))
	os.Exit(exitCannotRun)
}
