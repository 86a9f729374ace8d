package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfupgrade"
)

var upgradeFormats = []report.Format{report.Text, report.Markdown, report.JSON, report.JUnit, report.HTML}

func upgradeCommand() *cli.Command {
	return &cli.Command{
		Name:      "upgrade",
		Usage:     "Check that a release of a module breaks no caller of the last one",
		ArgsUsage: "[DIR...]",
		Description: `A caller is one use of the module: one of its examples, its defaults, or generated inputs. For each, it applies
the old release and plans the new one over it. DIR is a module, "." by default, and DIR/... is every one below DIR.
Providers are mocked, so it needs no account and creates nothing. The verdict is major, minor, patch or "cannot tell".
The exit status is 1 if the verdict is above -allow or is "cannot tell", or if a rule is broken.

Examples:
  tfrunner upgrade
  tfrunner upgrade ./... -from v6.12.0 -format markdown
  tfrunner upgrade modules/network -from ../network-1.4 -var-file ci.tfvars -allow major`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "from", Usage: "take the old release from the Git `REF`, or from a directory; the default is the latest tag"},
			&cli.IntFlag{Name: "n", Usage: fmt.Sprintf("apply at most this many `CASES` besides the examples; the default is %d", tfupgrade.DefaultCases), Value: tfupgrade.DefaultCases, Validator: positive},
			&cli.Uint64Flag{Name: "seed", Usage: "pick other inputs; the same `N` gives the same run"},
			&cli.StringFlag{Name: "allow", Usage: "pass a release up to `LEVEL`: patch, minor (default) or major"},
		}, varFlags(), mockFlags(), []cli.Flag{
			rulesFlag(), includeFlag(), changedFlag(), timeoutFlag(), formatFlag(upgradeFormats...), reportFileFlag("upgrade.html", upgradeFormats...),
		}),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.IsSet("from") && cmd.String("from") == "" {
				return usageError(cmd, errors.New("-from needs a Git reference or a directory"))
			}
			results, err := upgrade(ctx, cmd)
			return publishUpgrade(cmd, report.Upgrade{Results: results, RunErr: err})
		},
	}
}

func upgrade(ctx context.Context, cmd *cli.Command) (results []*tfupgrade.Result, err error) {
	cfg, err := config(cmd)
	if err != nil {
		return nil, err
	}
	p := newProgress(cmd.Root().ErrWriter)
	o := tfupgrade.Options{From: cmd.String("from"), Cases: cmd.Int("n"), Seed: cmd.Uint64("seed"), Allow: tfupgrade.Verdict(cmd.String("allow"))}
	o.OnProgress = func(module string, tried int) {
		p.count(fmt.Sprintf("Checking %s: %s tried", console.Line(module), console.Count(tried, "caller")), tried%10 == 0)
	}
	if o.Rules, err = loadGate(cmd); err != nil {
		return nil, err
	}
	if o.Changes, err = loadChanges(ctx, cmd, p); err != nil {
		return nil, err
	}
	results, err = step(p, "Checking the upgrade", func() ([]*tfupgrade.Result, error) { return tfupgrade.RunAll(ctx, cfg, o, dirArgs(cmd)...) })
	if err == nil && len(results) == 0 {
		p.printf("Every module is %s.", unchanged(cmd))
	}
	return results, err
}

// publishUpgrade writes the report everywhere, after an error too, so that no file of an earlier run passes for this one's.
func publishUpgrade(cmd *cli.Command, u report.Upgrade) error {
	errs, printed := []error{u.RunErr}, u
	if chosenFormat(cmd) == report.Text {
		printed.RunErr = nil // which goes to stderr
	}
	errs = append(errs, printed.Write(cmd.Root().Writer, chosenFormat(cmd)), writeReports(cmd, u.Write))
	var summary strings.Builder
	errs = append(errs, u.Write(&summary, report.Markdown))
	if err := errors.Join(append(errs, appendToGitHub("GITHUB_STEP_SUMMARY", summary.String()))...); err != nil || u.Err() == nil {
		return err
	}
	if chosenFormat(cmd) != report.Text { // the log must still say why
		fmt.Fprintln(cmd.Root().ErrWriter, u.Err())
	}
	return errCheckFailed
}
