package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
)

func coverCommand() *cli.Command {
	return &cli.Command{
		Name:      "cover",
		Usage:     "Report the coverage that tests recorded in TFRUNNER_COVER",
		ArgsUsage: "[DIR...]",
		Description: `With TFRUNNER_COVER set to a directory, every Go test that uses tfrunner and every run, test and explore
command adds its coverage there. DIR is that directory, and TFRUNNER_COVER by default.

Examples:
  export TFRUNNER_COVER=$PWD/coverage
  go test ./... && tfrunner test && tfrunner cover -covermin 80
  tfrunner cover shard1 shard2 -coverprofile lcov.info -coverhtml coverage.html`,
		Flags: coverFlags()[1:],
		Action: func(_ context.Context, cmd *cli.Command) error {
			dirs := cmd.Args().Slice()
			if len(dirs) == 0 {
				dirs = []string{os.Getenv("TFRUNNER_COVER")}
			}
			if dirs[0] == "" {
				return usageError(cmd, errors.New("missing DIR, and TFRUNNER_COVER is not set"))
			}
			profile, err := tfcover.Load(dirs...)
			if err != nil {
				return err
			}
			return reportCoverage(cmd, profile, cmd.Root().Writer, nil)
		},
	}
}

// coverFlags returns the flags that ask for coverage. Each implies the first.
func coverFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "cover", Usage: "report the module's coverage"},
		&cli.StringFlag{Name: "coverprofile", Usage: "write the coverage to `FILE`, as LCOV", TakesFile: true},
		&cli.StringFlag{Name: "coverhtml", Usage: "write the coverage to `FILE`, as an HTML page of the sources", TakesFile: true},
		&cli.StringSliceFlag{Name: "covermin", Usage: "fail if the total coverage is below `PERCENT`; a value such as checked=50 tests one measure",
			Validator: func(args []string) (err error) {
				for _, arg := range args {
					_, _, invalid := parseMinimum(arg)
					err = errors.Join(err, invalid)
				}
				return err
			}},
	}
}

// parseMinimum reads [MEASURE=]PERCENT.
func parseMinimum(arg string) (tfcover.Measure, float64, error) {
	measure, number, named := strings.Cut(arg, "=")
	if !named {
		measure, number = string(tfcover.Total), arg
	}
	var known []string
	for _, m := range tfcover.Measures() {
		known = append(known, string(m))
	}
	if !slices.Contains(known, measure) {
		return "", 0, fmt.Errorf("the measures are %s%s", strings.Join(known, ", "), suggest.Hint(measure, known))
	}
	percent, err := parsePercent(number)
	return tfcover.Measure(measure), percent, err
}

func parsePercent(text string) (float64, error) {
	if percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); err == nil && percent >= 0 && percent <= 100 {
		return percent, nil
	}
	return 0, errors.New("want a percentage from 0 to 100")
}

// coverProfile returns a new profile for Config.Coverage, or nil if no flag asks for coverage.
func coverProfile(cmd *cli.Command) *tfcover.Profile {
	if cmd.Bool("cover") || slices.ContainsFunc([]string{"coverprofile", "coverhtml", "covermin"}, cmd.IsSet) {
		return &tfcover.Profile{}
	}
	return nil
}

// reportCoverage prints the table to out and writes the files that the flags name, unless profile is nil.
// It returns the command's error: outcome, or errCheckFailed if that is nil and a minimum is not met.
func reportCoverage(cmd *cli.Command, profile *tfcover.Profile, out io.Writer, outcome error) error {
	if profile == nil {
		return outcome
	}
	r := profile.Report()
	err := errors.Join(r.WriteText(out), writeCoverage(cmd, "coverprofile", r.WriteLCOV), writeCoverage(cmd, "coverhtml", r.WriteHTML))
	for _, arg := range cmd.StringSlice("covermin") {
		measure, percent, _ := parseMinimum(arg) // the flag has checked it
		if low := r.Require(measure, percent); low != nil {
			fmt.Fprintln(out, "FAIL", low)
			if outcome == nil {
				outcome = errCheckFailed
			}
		}
	}
	if err != nil {
		return errors.Join(outcome, err)
	}
	return outcome
}

func writeCoverage(cmd *cli.Command, flag string, write func(io.Writer) error) error {
	if !cmd.IsSet(flag) {
		return nil
	} else if err := writeFile(cmd.String(flag), write); err != nil {
		return fmt.Errorf("-%s: %w", flag, err)
	}
	return nil
}
