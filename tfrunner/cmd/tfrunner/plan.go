package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func planCommand() *cli.Command {
	return &cli.Command{
		Name:      "plan",
		Usage:     "Plan on the module's own backend, gate the plan, and save it for review",
		ArgsUsage: "[DIR]",
		Description: `Runs init and plan in DIR, "." by default, and changes nothing. If the plan passes its gate, it is saved to -out and its
digest is printed, for "tfrunner apply". If not, the exit status is 1 and no file is left to apply.
The saved plan holds secrets; the reports do not.

Examples:
  tfrunner plan infra -out tfplan -rules rules.hcl -report plan.html
  tfrunner plan infra -out tfplan -backend-config prod.tfbackend -var-file prod.tfvars -no-destroy
  tfrunner plan infra -fail-on-changes`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "save the plan to `FILE`", TakesFile: true},
			&cli.StringFlag{Name: "digest-file", Usage: "write the saved plan's digest to `FILE`", TakesFile: true},
			&cli.StringSliceFlag{Name: "include", Usage: "have apply also refuse the plan if `PATH`, relative to DIR, has changed; may be repeated", TakesFile: true},
			&cli.BoolFlag{Name: "fail-on-changes", Usage: "fail unless the plan is empty"},
		}, gateFlags(), reportFlags(), checkoutFlags(), []cli.Flag{
			&cli.StringSliceFlag{Name: "target", Usage: "plan only `ADDRESS` and what it depends on; may be repeated"},
			&cli.StringSliceFlag{Name: "replace", Usage: "plan to replace `ADDRESS`; may be repeated"},
			&cli.BoolFlag{Name: "destroy", Usage: "plan to destroy everything"},
			&cli.BoolFlag{Name: "refresh-only", Usage: "plan no change, but find those made outside Terraform"},
		}),
		Action: annotating(planForReview),
	}
}

func planForReview(ctx context.Context, cmd *cli.Command) error {
	files := planFiles{plan: cmd.String("out"), digest: cmd.String("digest-file")}
	if err := files.check(cmd.StringSlice("report")); err != nil {
		return usageError(cmd, err)
	}
	if err := files.remove(); err != nil { // those of an earlier run, which a later step would take for this one's
		return err
	}
	p := newPublication(cmd, 1)
	gate, err := loadGate(cmd)
	if err != nil {
		return p.recordFailure(err)
	}

	r := p.set.Reports[0]
	p.dirs[0] = dirArgs(cmd)[0]
	err = withCheckout(ctx, cmd, func(tfrunner.Event) {}, func(runner *tfrunner.Runner, progress *progress) (err error) {
		r.Plan, err = step(progress, "Planning", func() (*tfplan.Plan, error) { return runner.Plan(ctx, planOptions(cmd)...) })
		if err != nil {
			return err
		}
		checkAlone(gate, r)
		if r.Err() == nil && files.plan != "" {
			p.digest, err = files.save(ctx, runner, r.Plan)
		}
		return err
	})
	if err == nil {
		err = errors.Join(p.publish(), p.printDigest())
	} else if err = p.recordFailure(err); chosenFormat(cmd) != report.Text { // as text, the error says as much as the report would
		err = errors.Join(err, p.print())
	}
	if err != nil {
		return errors.Join(err, files.remove())
	}
	return p.verdict()
}

func planOptions(cmd *cli.Command) []tfrunner.PlanOption {
	options := []tfrunner.PlanOption{tfrunner.EvenIfFailed()} // so that the report can say what was not planned
	for _, address := range cmd.StringSlice("target") {
		options = append(options, tfrunner.Target(address))
	}
	for _, address := range cmd.StringSlice("replace") {
		options = append(options, tfrunner.Replace(address))
	}
	if cmd.Bool("destroy") {
		options = append(options, tfrunner.DestroyAll())
	}
	if cmd.Bool("refresh-only") {
		options = append(options, tfrunner.RefreshOnly())
	}
	return options
}

// printDigest ends a text report with the digest. Beside any other format it goes to stderr.
func (p *publication) printDigest() error {
	out := p.cmd.Root().ErrWriter
	if p.digest == "" {
		return nil
	} else if chosenFormat(p.cmd) == report.Text {
		out = p.cmd.Root().Writer
	}
	_, err := fmt.Fprintln(out, "Digest:", p.digest)
	return err
}

// planFiles names what a plan that passes its gate leaves behind. Each may be empty.
type planFiles struct{ plan, digest string }

// terraformFile matches the names of sources, variables and states.
var terraformFile = regexp.MustCompile(`\.(tf|tofu|tfvars|tfstate|tfbackend|hcl)(\.json|\.backup)?$`)

// check refuses names that it would do harm to remove, or that a report would overwrite.
func (f planFiles) check(reports []string) error {
	for flag, path := range map[string]string{"-out": f.plan, "-digest-file": f.digest} {
		if terraformFile.MatchString(path) {
			return fmt.Errorf("%s would replace %s, which is named like one of Terraform's own files", flag, path)
		}
		if slices.ContainsFunc(reports, func(report string) bool { return filepath.Clean(report) == filepath.Clean(path) }) {
			return fmt.Errorf("%s and -report name the same file", flag)
		}
	}
	switch info, err := os.Lstat(f.plan); {
	case f.plan == "" && f.digest != "":
		return errors.New("-digest-file needs -out")
	case f.plan != "" && filepath.Clean(f.plan) == filepath.Clean(f.digest):
		return errors.New("-out and -digest-file name the same file")
	case err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("-out %s is not a regular file", f.plan)
	}
	return nil
}

func (f planFiles) remove() error {
	for _, path := range []string{f.plan, f.digest} {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() { // the digest may go to /dev/stdout
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("remove the earlier plan: %w", err)
			}
		}
	}
	return nil
}

func (f planFiles) save(ctx context.Context, runner *tfrunner.Runner, plan *tfplan.Plan) (digest string, err error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(f.plan), 0o755), os.MkdirAll(filepath.Dir(f.digest), 0o755)); err != nil {
		return "", err
	}
	if digest, err = runner.SavePlan(ctx, plan, f.plan); err != nil || f.digest == "" {
		return digest, err
	}
	return digest, os.WriteFile(f.digest, []byte(digest+"\n"), 0o644)
}
