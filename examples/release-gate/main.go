// Command release-gate deploys in two steps, with a review between them.
//
//	release-gate plan  -dir infra -out release                  prints the plan's digest
//	release-gate apply -dir infra -out release -digest DIGEST
//
// The first step writes reports, and saves the plan only if it destroys nothing.
// The second applies exactly that plan. See workflow.yml for the two as CI jobs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
)

const planFile = "plan.tfplan"

func main() {
	// A cancelled job lets Terraform save its state and release its lock.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release-gate:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	if len(args) == 0 || args[0] != "plan" && args[0] != "apply" {
		return errors.New("usage: release-gate plan|apply [-dir DIR] [-out DIR] [-digest DIGEST]")
	}
	flags := flag.NewFlagSet(args[0], flag.ContinueOnError)
	dir := flags.String("dir", ".", "the root module")
	out := flags.String("out", "release", "the directory for the plan and its reports")
	digest := flags.String("digest", "", "the digest of the reviewed plan")
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}

	runner, err := tfrunner.Open(ctx, tfrunner.Config{
		Dir:         *dir,
		LockTimeout: 5 * time.Minute,
		Logger:      slog.New(slog.NewTextHandler(stderr, nil)),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()

	if args[0] == "apply" {
		return apply(ctx, runner, *out, *digest)
	}
	if *digest, err = propose(ctx, runner, *out); err == nil {
		_, err = fmt.Fprintln(stdout, *digest)
	}
	return err
}

// propose plans and writes the reports. If the checks pass, it saves the plan and returns its digest.
func propose(ctx context.Context, runner *tfrunner.Runner, out string) (string, error) {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return "", err
	}
	saved := filepath.Join(out, planFile)
	if err := os.Remove(saved); err != nil && !errors.Is(err, fs.ErrNotExist) { // one from an earlier run
		return "", err
	}
	plan, err := runner.Plan(ctx)
	if err != nil {
		return "", err
	}

	r := report.Report{Plan: plan, Title: "Release"}
	r.Check("nothing is destroyed", expect.NoDestroy())
	r.Check("the module's own checks pass", expect.NoFailedChecks())
	for name, format := range map[string]report.Format{"plan.md": report.Markdown, "plan.html": report.HTML, "junit.xml": report.JUnit} {
		file, err := os.Create(filepath.Join(out, name))
		if err != nil {
			return "", err
		}
		if err := errors.Join(r.Write(file, format), file.Close()); err != nil {
			return "", err
		}
	}
	if err := r.Err(); err != nil {
		return "", err
	}
	return runner.SavePlan(ctx, plan, saved)
}

func apply(ctx context.Context, runner *tfrunner.Runner, out, digest string) error {
	plan, err := runner.LoadPlan(ctx, filepath.Join(out, planFile), digest)
	if err != nil {
		return err
	}
	_, err = runner.Apply(ctx, plan)
	if errors.Is(err, tfrunner.ErrStalePlan) {
		return fmt.Errorf("the state has changed since the review, so plan again: %w", err)
	}
	return err
}
