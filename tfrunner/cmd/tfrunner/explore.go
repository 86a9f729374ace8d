package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func exploreCommand() *cli.Command {
	var sources []tfvars.Source
	return &cli.Command{
		Name:      "explore",
		Usage:     "Plan a module with generated inputs, and report those that break it",
		ArgsUsage: "DIR",
		Description: `Starts from the variables given, which must plan, and varies them. An input that the module's own validation
rejects is fine. Any other failed plan, or a broken rule, is shrunk to the fewest variables and printed.
It only plans, so it creates nothing. The exit status is 1 if it finds anything.

Examples:
  tfrunner explore modules/network -mock aws -var-file ci.tfvars
  tfrunner explore . -mock all -rules policy.hcl -n 500 -seed 7 -cover
  tfrunner explore . -mock all -pin name -values 'size=["small", "large"]'`,
		Flags: slices.Concat([]cli.Flag{
			&cli.IntFlag{Name: "n", Usage: "try this many `CASES`", Value: tfexplore.DefaultCases},
			&cli.Uint64Flag{Name: "seed", Usage: "pick other inputs; the same `N` gives the same run"},
			&cli.StringSliceFlag{Name: "pin", Usage: "do not vary the variable `NAME`; may be repeated"},
			&cli.StringSliceFlag{Name: "values", Usage: "try only these values for a variable, as `NAME=[A,B]`; may be repeated"},
			&cli.BoolFlag{Name: "json", Usage: "print JSON"},
		}, varFlags(&sources), mockFlags(), []cli.Flag{rulesFlag(), includeFlag(), changedFlag(), timeoutFlag()}, coverFlags()),
		Action: func(ctx context.Context, cmd *cli.Command) error { return explore(ctx, cmd, sources) },
	}
}

func explore(ctx context.Context, cmd *cli.Command, sources []tfvars.Source) (err error) {
	cfg := tfrunner.Config{Dir: cmd.Args().First(), Name: "explore", Vars: sources, Include: cmd.StringSlice("include"), Coverage: coverProfile(cmd)}
	if cfg.Mocks, err = loadMocks(cmd); err != nil {
		return err
	}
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
			p.printf("%s", inFlags(cmd, at.Message))
		} else {
			p.count(fmt.Sprintf("Exploring: %d of %d cases, %s", at.Cases, options.Cases, console.Count(at.Findings, "finding")), at.Cases%10 == 0)
		}
	}
	var result *tfexplore.Result
	err = p.step("Exploring", func() (err error) {
		result, err = tfexplore.Run(ctx, cfg, options)
		return err
	})
	if result == nil {
		return err
	}

	out, tableOut := cmd.Root().Writer, cmd.Root().Writer
	var unwritten error
	if cmd.Bool("json") {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		unwritten, tableOut = encoder.Encode(result), cmd.Root().ErrWriter
	} else {
		unwritten = writeFindings(out, result, repeatCommand(cmd, sources))
	}
	if err = errors.Join(err, unwritten); err == nil && len(result.Findings) > 0 {
		err = errCheckFailed
	}
	return reportCoverage(cmd, cfg.Coverage, tableOut, err)
}

// count replaces what the running step says. Where nothing is live, it adds a line if the count is a milestone.
func (p *progress) count(doing string, milestone bool) {
	line := ""
	if milestone {
		line = p.unlessLive(doing)
	}
	p.update(line, func() { p.tasks[0].doing = doing })
}

func exploreOptions(cmd *cli.Command) (o tfexplore.Options, err error) {
	o = tfexplore.Options{Cases: cmd.Int("n"), Seed: cmd.Uint64("seed"), Pin: cmd.StringSlice("pin"), Values: map[string][]any{}}
	if o.Cases < 1 {
		return o, usageError(cmd, errors.New("-n must be at least 1"))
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

func writeFindings(out io.Writer, result *tfexplore.Result, repeat string) error {
	var text strings.Builder
	paint := console.PainterFor(out)
	for i, finding := range result.Findings {
		heading, body, _ := strings.Cut(finding.String(), "\n")
		fmt.Fprintf(&text, "%s %s\n%s\n", paint.Paint(console.Red, "FAIL"), paint.Paint(console.Bold, heading), body)
		if file := fmt.Sprintf("finding-%d.tfvars", i+1); len(finding.Vars) > 0 {
			fmt.Fprintf(&text, "  To repeat it, save that as %s and run:\n    %s -var-file %[1]s\n\n", file, repeat)
		} else {
			fmt.Fprintf(&text, "  To repeat it, run:\n    %s\n\n", repeat)
		}
	}
	fmt.Fprintln(&text, result)
	_, err := io.WriteString(out, text.String())
	return err
}

// repeatCommand returns the command that plans the base input. It leaves out the value of a -var that holds a secret.
func repeatCommand(cmd *cli.Command, sources []tfvars.Source) string {
	words := []string{"tfrunner", "run", shellWord(cmd.Args().First()), "-plan-only"}
	for _, flag := range append(mockFlags(), rulesFlag(), includeFlag()) {
		for _, value := range cmd.StringSlice(flag.Names()[0]) {
			words = append(words, "-"+flag.Names()[0], shellWord(value))
		}
	}
	set, _ := tfvars.Resolve(tfvars.Module{Dir: cmd.Args().First()}, sources...) // what it cannot resolve is left out too
	for _, s := range sources {
		switch s := s.(type) {
		case tfvars.File:
			words = append(words, "-var-file", shellWord(string(s)))
		case tfvars.Flag:
			name, _, _ := strings.Cut(string(s), "=")
			v, known := set.Variable(name)
			if !known || v.Sensitive || v.Ephemeral || strings.Contains(v.Value.String(), redact.Mark) {
				s = tfvars.Flag(name + "=" + redact.Mark)
			}
			words = append(words, "-var", shellWord(string(s)))
		}
	}
	return console.Line(strings.Join(words, " "))
}

var plainWord = regexp.MustCompile(`^[\w./=:,@+-]+$`)

// shellWord quotes text for a POSIX shell, if it needs that.
func shellWord(text string) string {
	return cmp.Or(plainWord.FindString(text), "'"+strings.ReplaceAll(text, "'", `'\''`)+"'")
}
