package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
)

func newApp() *cli.Command {
	cli.HelpFlag = nil // the library's own takes the DIR of "run DIR -h" for a help topic
	app := &cli.Command{
		Name:        "tfrunner",
		Usage:       "Test Terraform modules, and inspect and gate plans",
		ArgsUsage:   "COMMAND",
		Description: overview,
		Commands:    commands(),
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "help", Aliases: []string{"h"}, Hidden: true},
			&cli.BoolFlag{Name: "version", Aliases: []string{"v"}, Hidden: true, Local: true},
		},
		Action:                          withoutCommand,
		HideHelp:                        true,
		EnableShellCompletion:           true,
		ConfigureShellCompletionCommand: configureCompletion,
		ExitErrHandler:                  func(context.Context, *cli.Command, error) {}, // main exits
	}
	addSharedParts(app)
	for _, cmd := range app.Commands {
		addSharedParts(cmd)
	}
	return app
}

// addSharedParts gives cmd what all commands share: help, completion, and the checking of
// its arguments against ArgsUsage.
func addSharedParts(cmd *cli.Command) {
	action := cmd.Action
	cmd.Action = func(ctx context.Context, cmd *cli.Command) error {
		if cmd.Bool("help") {
			return writeHelp(cmd)
		}
		if err := checkArgs(cmd); err != nil {
			return usageError(cmd, err)
		}
		return action(ctx, cmd)
	}
	cmd.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
		if name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: "); unknown {
			err = fmt.Errorf("unknown flag %s%s", name, flagHint(name, flagNames(cmd)))
		}
		return usageError(cmd, err)
	}
	cmd.ShellComplete = complete
	cmd.DisableSliceFlagSeparator = true // a comma is part of the value
}

// checkArgs holds the arguments to ArgsUsage, in which [NAME] is optional, and a last NAME... may be repeated.
func checkArgs(cmd *cli.Command) error {
	if len(cmd.Commands) > 0 {
		return nil
	}
	names := strings.Fields(cmd.ArgsUsage)
	for i, name := range names {
		if (i < cmd.NArg() || !strings.HasPrefix(name, "[")) && cmd.Args().Get(i) == "" { // an unset shell variable is no request for the default
			return fmt.Errorf("missing %s", strings.Trim(name, "[]"))
		}
	}
	if cmd.NArg() > len(names) && !strings.Contains(cmd.ArgsUsage, "...") {
		return unexpectedArgument(cmd.Args().Get(len(names)))
	}
	return nil
}

// unexpectedArgument leaves out what follows an equals sign, which may be a secret that was meant for -var.
func unexpectedArgument(arg string) error {
	arg, _, cut := strings.Cut(arg, "=")
	if cut {
		arg += "=…"
	}
	return fmt.Errorf("unexpected argument %q", arg)
}

func usageError(cmd *cli.Command, err error) error {
	return fmt.Errorf("%w\nRun \"%s -help\" for usage", err, cmd.FullName())
}

// withoutCommand runs when the first argument names no command.
func withoutCommand(_ context.Context, cmd *cli.Command) error {
	switch {
	case cmd.Bool("version"):
		return writeVersion(cmd.Writer)
	case cmd.NArg() == 0:
		fmt.Fprintln(cmd.ErrWriter, helpText(cmd))
		return errors.New("missing COMMAND")
	}
	return unknownCommand(cmd, cmd.Args().First())
}

func unknownCommand(parent *cli.Command, name string) error {
	var known []string
	for _, cmd := range parent.VisibleCommands() {
		known = append(known, cmd.Name)
	}
	return usageError(parent, fmt.Errorf("unknown command %q%s", name, cmp.Or(terraformCommandHints[name], suggest.Hint(name, known))))
}

// terraformCommandHints holds a hint for each of Terraform's commands that has a counterpart here.
var terraformCommandHints = map[string]string{
	"show":    `; "inspect PLAN" shows a plan`,
	"destroy": `; "sweep" destroys what sandboxes left`,
}

func flagHint(name string, known []string) string {
	switch {
	case name == "-json" && slices.Contains(known, "-format"):
		return `; did you mean "-format json"?`
	case name == "-format" && slices.Contains(known, "-json"):
		return `; did you mean "-json"?`
	}
	return suggest.Hint(name, known)
}

func flagNames(cmd *cli.Command) []string {
	var names []string
	for _, flag := range cmd.VisibleFlags() {
		names = append(names, "-"+flag.Names()[0])
	}
	return names
}
