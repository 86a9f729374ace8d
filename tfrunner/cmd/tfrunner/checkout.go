package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// checkoutFlags returns the flags that plan and apply share, which withCheckout reads.
func checkoutFlags(sources *[]tfvars.Source) []cli.Flag {
	return append(varFlags(sources),
		&cli.StringSliceFlag{Name: "backend-config", Usage: "give the backend a `SETTING`, as NAME=VALUE or a file; may be repeated", TakesFile: true},
		&cli.StringFlag{Name: "workspace", Usage: "use the workspace `NAME`"},
		&cli.DurationFlag{Name: "lock-timeout", Usage: "wait up to `DURATION`, such as 5m, for the state's lock", Validator: notNegative[time.Duration]},
		&cli.IntFlag{Name: "parallelism", Usage: "run up to `N` operations at once; the default is 10", Validator: notNegative[int]},
	)
}

func notNegative[T ~int | ~int64](value T) error {
	if value < 0 {
		return errors.New("it is negative")
	}
	return nil
}

// withCheckout opens the module that is cmd's first argument, on its own backend, for the time of work.
// The flags complete cfg.
func withCheckout(ctx context.Context, cmd *cli.Command, cfg tfrunner.Config, work func(*tfrunner.Runner, *progress) error) error {
	if _, pattern := tfrepo.CutPattern(cmd.Args().First()); pattern {
		return usageError(cmd, fmt.Errorf(`%s takes one root module, since each has a saved plan and a digest of its own; `+
			`run it for each, and give the plans to "tfrunner inspect" for one report`, cmd.Name))
	}
	p, also := newProgress(cmd.Root().ErrWriter), cfg.OnEvent
	cfg.OnEvent = func(e tfrunner.Event) {
		if p.event(e); also != nil {
			also(e)
		}
	}
	cfg.Dir, cfg.Workspace, cfg.Backend = cmd.Args().First(), cmd.String("workspace"), map[string]string{}
	cfg.LockTimeout, cfg.Parallelism = cmd.Duration("lock-timeout"), cmd.Int("parallelism")
	for _, setting := range cmd.StringSlice("backend-config") {
		if name, value, isPair := strings.Cut(setting, "="); isPair {
			cfg.Backend[strings.TrimSpace(name)] = value
		} else {
			cfg.BackendFiles = append(cfg.BackendFiles, setting)
		}
	}
	var runner *tfrunner.Runner
	err := p.step("Preparing", func() (err error) { // which may have to download Terraform
		runner, err = tfrunner.Open(ctx, cfg)
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(withAdvice(cmd, work(runner, p)), runner.Close())
}

// withAdvice says what to do about the failures that a pipeline meets in the normal course of things.
func withAdvice(cmd *cli.Command, err error) error {
	switch {
	case errors.Is(err, tfrunner.ErrStalePlan):
		return fmt.Errorf("%w\nNothing was applied. Plan again, and review the new plan", err)
	case errors.Is(err, tfrunner.ErrLocked) && !cmd.IsSet("lock-timeout"):
		return fmt.Errorf("%w\nTo wait for the lock, give -lock-timeout", err)
	}
	return err
}
