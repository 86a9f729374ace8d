package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

func sweepCommand() *cli.Command {
	return &cli.Command{
		Name:      "sweep",
		Usage:     "Destroy what a killed run or a failed teardown left",
		ArgsUsage: "[SANDBOX...]",
		Description: `Skips sandboxes that are in use or kept. A SANDBOX is an ID or a name from the listing; naming a
kept one destroys it. Under other credentials than a sandbox had, it goes on only if the provider
shows the account to be the same. Ephemeral variables are never stored, so give them again.
The exit status is 2 if anything may be left that should have gone.

Examples:
  tfrunner sweep -dry-run
  tfrunner sweep
  tfrunner sweep network -var token="$TOKEN"
  tfrunner sweep network -forget`,
		Flags: append([]cli.Flag{
			&cli.BoolFlag{Name: "dry-run", Usage: "list the sandboxes and their objects, and change nothing"},
			&cli.BoolFlag{Name: "forget", Usage: "delete the named sandboxes' state, and leave their objects alive"},
			&cli.BoolFlag{Name: "same-account", Usage: "destroy under other credentials, even if the provider cannot show the account to be the same"},
		}, varFlags()...),
		Action: sweep,
	}
}

func sweep(ctx context.Context, cmd *cli.Command) error {
	p := newProgress(cmd.Root().ErrWriter)
	o := tfrunner.SweepOptions{DryRun: cmd.Bool("dry-run"), Forget: cmd.Bool("forget"), IDs: cmd.Args().Slice(), Vars: varSources(cmd), OnEvent: p.event}
	o.SameAccount = cmd.Bool("same-account")
	if o.Forget && len(o.IDs) == 0 {
		return usageError(cmd, errors.New("-forget needs the sandboxes to forget"))
	}
	for _, id := range o.IDs {
		if strings.Contains(id, "=") {
			return usageError(cmd, unexpectedArgument(id))
		}
	}

	var swept []tfrunner.Swept
	work := func() (err error) {
		swept, err = tfrunner.Sweep(ctx, o)
		return err
	}
	var err error
	if o.DryRun || o.Forget {
		err = work()
	} else {
		err = p.step("Sweeping", work)
	}
	if err == nil && len(swept) == 0 {
		p.printf("There are no sandboxes.")
	}
	return errors.Join(err, writeSwept(cmd.Root().Writer, swept))
}

// writeSwept writes a table of the sandboxes, and then the objects that are still alive.
func writeSwept(out io.Writer, swept []tfrunner.Swept) error {
	if len(swept) == 0 {
		return nil
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "ID\tSTATUS\tOBJECTS\tCREATED\tNAME\tMODULE")
	for _, s := range swept {
		created := "-"
		if !s.Created.IsZero() {
			created = s.Created.Local().Format("2006-01-02 15:04")
		}
		fmt.Fprintf(columns, "%s\t%s\t%d\t%s\t%s\t%s\n", console.Line(s.ID), s.Status, len(s.Objects), created,
			console.Line(cmp.Or(s.Name, "-")), console.Line(cmp.Or(s.Source, "-")))
	}
	columns.Flush()
	for _, s := range swept {
		// A failed teardown names its own survivors, in its error.
		if len(s.Objects) == 0 || s.Status == tfrunner.SweepDestroyed || s.Status == tfrunner.SweepFailed {
			continue
		}
		heading := "In " + s.ID
		if s.Status == tfrunner.SweepForgotten {
			heading = "Left alive by " + s.ID
		}
		fmt.Fprintf(&text, "\n%s:\n", console.Line(heading))
		for _, object := range s.Objects {
			fmt.Fprintln(&text, " ", console.Line(object.String()))
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}
