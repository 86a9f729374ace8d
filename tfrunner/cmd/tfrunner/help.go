package main

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v3"
)

const overview = `A sandbox is a private copy of a module, with a state of its own. To gate a plan is to fail it if it breaks a rule.
Flags are spelled as Terraform's, and may follow the argument.
Exit status: 0 success, 1 a check or a test failed, 2 could not run or clean up.

Environment:
  TFRUNNER_BINARY   the Terraform or OpenTofu binary to use
  TFRUNNER_COVER    a directory in which to record coverage
  TFRUNNER_HOME     where the cache and the record of sandboxes live
  TFRUNNER_MIRROR   where Terraform is downloaded from
  NO_COLOR          if set, turns colour off

Examples:
  tfrunner demo
  tfrunner test ./...
  tfrunner run modules/network -var-file ci.tfvars
  tfrunner plan infra -out tfplan -rules rules.hcl
  tfrunner inspect plan.json -no-destroy -format markdown
  tfrunner help run`

func helpCommand() *cli.Command {
	return &cli.Command{
		Name:      "help",
		Usage:     "Explain a command",
		ArgsUsage: "[COMMAND]",
		Description: `Examples:
  tfrunner help inspect`,
		Action: func(_ context.Context, cmd *cli.Command) error {
			name, root := cmd.Args().First(), cmd.Root()
			if name == "" {
				return writeHelp(root)
			}
			if topic := root.Command(name); topic != nil {
				return writeHelp(topic)
			}
			return unknownCommand(root, name)
		},
	}
}

func writeHelp(cmd *cli.Command) error {
	_, err := io.WriteString(cmd.Root().Writer, helpText(cmd))
	return err
}

// helpText puts the commands and flags before the examples, with which a Description ends.
func helpText(cmd *cli.Command) string {
	var flags, subcommands []string
	for _, flag := range cmd.VisibleFlags() {
		name, usage := describeFlag(flag)
		flags = append(flags, name+"\t"+usage)
	}
	for _, sub := range cmd.VisibleCommands() {
		subcommands = append(subcommands, sub.Name+" "+sub.ArgsUsage+"\t"+sub.Usage)
	}
	synopsis := strings.TrimSpace(cmd.FullName() + " " + cmd.ArgsUsage)
	if len(flags) > 0 {
		synopsis += " [flags]"
	}
	about, examples, found := strings.Cut(cmd.Description, "Examples:")
	if found {
		examples = "Examples:" + examples
	}

	text := cmd.Usage + ".\n"
	for _, section := range []string{"Usage: " + synopsis, table("Commands:", subcommands), about, table("Flags:", flags), examples} {
		if section = strings.TrimSpace(section); section != "" {
			text += "\n" + section + "\n"
		}
	}
	return text
}

// describeFlag returns "-dir DIR" and the rest of the usage of a flag whose usage names its value as `DIR`.
func describeFlag(flag cli.Flag) (name, usage string) {
	name, usage = "-"+flag.Names()[0], flag.(cli.DocGenerationFlag).GetUsage()
	if value := regexp.MustCompile("`(.+?)`").FindStringSubmatch(usage); value != nil {
		name += " " + value[1]
	}
	return name, strings.ReplaceAll(usage, "`", "")
}

func table(heading string, rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, "  "+row)
	}
	columns.Flush()
	return heading + "\n" + text.String()
}

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:  "version",
		Usage: "Print tfrunner's version",
		Description: `Examples:
  tfrunner version`,
		Action: func(_ context.Context, cmd *cli.Command) error { return writeVersion(cmd.Root().Writer) },
	}
}

func writeVersion(w io.Writer) error {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	_, err := fmt.Fprintf(w, "tfrunner %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
