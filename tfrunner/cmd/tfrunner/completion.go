package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"
)

// configureCompletion fits the library's command, which has a subcommand for each shell, to ours.
func configureCompletion(cmd *cli.Command) {
	cmd.Hidden = false
	cmd.Usage = "Print a shell's completion script"
	cmd.ArgsUsage = "SHELL"
	cmd.Description = `Examples:
  source <(tfrunner completion bash)
  source <(tfrunner completion zsh)
  tfrunner completion fish > ~/.config/fish/completions/tfrunner.fish`
	cmd.Action = func(_ context.Context, cmd *cli.Command) error {
		return usageError(cmd, fmt.Errorf("SHELL is bash, zsh, fish or pwsh, not %q", cmd.Args().First()))
	}
	addSharedParts(cmd)
	for _, shell := range cmd.Commands {
		addSharedParts(shell)
	}
}

// complete prints the words that may come next, each with its meaning after a colon.
// When it prints none, the shell offers file names.
func complete(_ context.Context, cmd *cli.Command) {
	out, last := cmd.Root().Writer, cmd.Args().Get(max(0, cmd.NArg()-1))
	switch {
	case strings.HasPrefix(last, "-"):
		dashes := last[:len(last)-len(strings.TrimLeft(last, "-"))]
		for _, flag := range cmd.VisibleFlags() {
			_, usage := describeFlag(flag)
			if name := dashes + flag.Names()[0]; strings.HasPrefix(name, last) {
				fmt.Fprintf(out, "%s:%s\n", name, usage)
			}
		}
	case cmd.Name == "help":
		cmd = cmd.Root()
		fallthrough
	default:
		for _, sub := range cmd.VisibleCommands() {
			fmt.Fprintf(out, "%s:%s\n", sub.Name, sub.Usage)
		}
	}
}
