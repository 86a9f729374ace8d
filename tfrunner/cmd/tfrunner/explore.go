package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
)

func exploreCommand() *cli.Command {
	return &cli.Command{
		Name:      "explore",
		Usage:     "Plan a module with generated inputs, and report those that break it",
		ArgsUsage: "[DIR]",
		Description: `Starts from the variables given, makes up required ones that are missing, and varies them. A failure in the module's
expressions, or a broken rule, is a finding. What a provider rejects, or is plainly the input's fault, is only advice.
It only plans, and mocks every provider that reaches outside the sandbox, unless -real names it.
The exit status is 1 if there is a finding that the baseline, a file of known findings, does not accept.

Examples:
  tfrunner explore modules/network -var-file ci.tfvars
  tfrunner explore . -rules policy.hcl -n 500 -seed 7 -cover
  tfrunner explore . -update
  tfrunner explore . -pin name -values 'size=["small", "large"]'`,
		Flags: slices.Concat([]cli.Flag{
			&cli.IntFlag{Name: "n", Usage: fmt.Sprintf("try this many `CASES`; the default is %d", tfexplore.DefaultCases), Value: tfexplore.DefaultCases, Validator: positive},
			&cli.Uint64Flag{Name: "seed", Usage: "pick other inputs; the same `N` gives the same run"},
			&cli.StringSliceFlag{Name: "pin", Usage: "do not vary the variable `NAME`; may be repeated"},
			&cli.StringSliceFlag{Name: "values", Usage: "try only these values for a variable, as `NAME=[A,B]`; may be repeated"},
			&cli.StringFlag{Name: "baseline", Usage: "accept the findings in `FILE`, and try their inputs first (default: DIR/explore.baseline, if it exists)", TakesFile: true},
			&cli.BoolFlag{Name: "update", Usage: "write the present findings to the baseline, and so accept them"},
			&cli.BoolFlag{Name: "json", Usage: "print JSON"},
		}, varFlags(), mockFlags(), []cli.Flag{rulesFlag(), includeFlag(), changedFlag(), timeoutFlag()}, coverFlags()),
		Action: explore,
	}
}

func explore(ctx context.Context, cmd *cli.Command) error {
	cfg, err := config(cmd)
	if err != nil {
		return err
	}
	cfg.Dir, cfg.Name = dirArgs(cmd)[0], "explore"
	options, err := exploreOptions(cmd)
	if err != nil {
		return err
	}
	p := newProgress(cmd.Root().ErrWriter)
	changes, err := loadChanges(ctx, cmd, p)
	if err != nil {
		return err
	}
	if !changes.Affect(ctx, cfg) {
		p.printf("Skipped: %s.", unchanged(cmd))
		return nil
	}
	options.OnProgress = func(at tfexplore.Progress) {
		if at.Message != "" {
			p.printf("%s", at.Message)
		} else {
			p.count(fmt.Sprintf("Exploring: %d of %d cases, %s", at.Cases, options.Cases, console.Count(at.Findings, "finding")), at.Cases%10 == 0)
		}
	}
	result, err := step(p, "Exploring", func() (*tfexplore.Result, error) { return tfexplore.Run(ctx, cfg, options) })
	if result == nil {
		return err
	}

	out, tableOut := cmd.Root().Writer, cmd.Root().Writer
	var unwritten error
	if cmd.Bool("json") {
		unwritten, tableOut = writeJSON(out, result), cmd.Root().ErrWriter
	} else {
		unwritten = writeFindings(out, cmd, result)
	}
	if err = errors.Join(err, unwritten); err == nil && len(result.Findings) > 0 {
		err = errCheckFailed
	}
	return reportCoverage(cmd, cfg.Coverage, tableOut, err)
}

func exploreOptions(cmd *cli.Command) (o tfexplore.Options, err error) {
	o = tfexplore.Options{Cases: cmd.Int("n"), Seed: cmd.Uint64("seed"), Pin: cmd.StringSlice("pin"), Values: map[string][]any{}}
	o.Baseline, o.Update = cmd.String("baseline"), cmd.Bool("update")
	own := filepath.Join(dirArgs(cmd)[0], "explore.baseline")
	if _, err := os.Stat(own); o.Baseline == "" && (o.Update || !errors.Is(err, fs.ErrNotExist)) {
		o.Baseline = own
	}
	for _, arg := range cmd.StringSlice("values") {
		name, text, _ := strings.Cut(arg, "=")
		invalid := usageError(cmd, fmt.Errorf(`-values %s: want a list in HCL, such as %[1]s=["a", "b"]`, name))
		expr, diags := source.ParseExpression([]byte(text))
		if diags.HasErrors() {
			return o, invalid
		}
		list, diags := expr.Value(nil)
		if diags.HasErrors() || !list.Type().IsTupleType() || list.IsNull() {
			return o, invalid
		}
		o.Values[name] = slices.Clip(o.Values[name])
		for _, value := range list.Elements() {
			o.Values[name] = append(o.Values[name], value)
		}
	}
	o.Rules, err = loadGate(cmd)
	return o, err
}
