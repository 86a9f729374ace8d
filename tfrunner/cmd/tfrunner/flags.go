package main

import (
	"errors"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// config returns the settings that cmd's flags ask for. A flag that it does not have leaves its field empty.
func config(cmd *cli.Command) (cfg tfrunner.Config, err error) {
	cfg = tfrunner.Config{
		Vars: varSources(cmd), Include: cmd.StringSlice("include"), Workspace: cmd.String("workspace"), Coverage: coverProfile(cmd),
		Parallelism: cmd.Int("parallelism"), LockTimeout: cmd.Duration("lock-timeout"), CloseTimeout: cmd.Duration("cleanup-timeout"),
		Keep: cmd.Bool("keep"), SameAccount: cmd.Bool("same-account"), AllowImports: cmd.Bool("allow-imports"), AllowDeployed: cmd.Bool("allow-deployed"),
		Backend: map[string]string{},
	}
	for _, setting := range cmd.StringSlice("backend-config") {
		if name, value, isPair := strings.Cut(setting, "="); isPair {
			cfg.Backend[strings.TrimSpace(name)] = value
		} else {
			cfg.BackendFiles = append(cfg.BackendFiles, setting)
		}
	}
	cfg.Mocks, err = loadMocks(cmd)
	return cfg, err
}

// dirArgs returns the arguments of a command that works on the current directory if it is given none.
func dirArgs(cmd *cli.Command) []string {
	if cmd.NArg() == 0 {
		return []string{"."}
	}
	return cmd.Args().Slice()
}

// varFlags returns -var and -var-file, which keep the order in which they are given.
func varFlags() []cli.Flag {
	sources := new([]tfvars.Source)
	return []cli.Flag{
		&cli.GenericFlag{Name: "var", Usage: "set a variable, as `NAME=VALUE`; the last setting wins", Value: sourceFlag[tfvars.Flag]{sources}},
		&cli.GenericFlag{Name: "var-file", Usage: "read variables from `FILE`; may be repeated", Value: sourceFlag[tfvars.File]{sources}, TakesFile: true},
	}
}

func varSources(cmd *cli.Command) []tfvars.Source {
	return *cmd.Value("var").(sourceFlag[tfvars.Flag]).sources
}

// A sourceFlag adds each of its arguments to a list, as an S.
type sourceFlag[S interface {
	tfvars.Source
	~string
}] struct{ sources *[]tfvars.Source }

func (f sourceFlag[S]) Set(arg string) error { *f.sources = append(*f.sources, S(arg)); return nil }
func (sourceFlag[S]) String() string         { return "" }
func (f sourceFlag[S]) Get() any             { return f }

func mockFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "mock", Usage: "mock the provider `NAME`, or \"all\", so that it needs no credentials; may be repeated"},
		&cli.StringSliceFlag{Name: "mock-file", Usage: "mock providers with the values in a .tfmock.hcl `FILE`; may be repeated", TakesFile: true},
		&cli.StringSliceFlag{Name: "real", Usage: "leave the provider `NAME` real where all are mocked; may be repeated"},
	}
}

// loadMocks returns the mocks that the mockFlags ask for.
func loadMocks(cmd *cli.Command) ([]tfrunner.Mock, error) {
	mocks, err := tfrunner.LoadMocks(cmd.StringSlice("mock-file")...)
	for _, name := range cmd.StringSlice("mock") {
		if name == "" {
			return nil, usageError(cmd, errors.New("-mock needs the name of a provider, or all"))
		}
		mocks = append(mocks, tfrunner.Mock{Provider: name})
	}
	for _, name := range cmd.StringSlice("real") {
		if name == "" || name == tfrunner.AllProviders {
			return nil, usageError(cmd, errors.New("-real needs the name of one provider"))
		}
		mocks = append(mocks, tfrunner.Mock{Provider: name, Real: true})
	}
	return mocks, err
}

func includeFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "include", Usage: "copy `PATH`, relative to DIR, into the sandbox too; may be repeated", TakesFile: true}
}

// sandboxFlags returns those that run and test share, since both apply in a sandbox.
func sandboxFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "allow-imports", Usage: "let an apply take over objects that exist, which are then left alive"},
		&cli.BoolFlag{Name: "allow-deployed", Usage: "apply on real providers even a module that has a backend or a state"},
		includeFlag(), timeoutFlag(),
		&cli.DurationFlag{Name: "cleanup-timeout", Usage: "give up a teardown after `DURATION`, and name what is left; the default is 1h", Value: time.Hour, Validator: notNegative[time.Duration]},
	}
}

// timeoutFlag is carried out by [interruptible].
func timeoutFlag() cli.Flag {
	return &cli.DurationFlag{Name: "timeout", Usage: "stop after `DURATION`, such as 30m, and clean up", HideDefault: true, Validator: notNegative[time.Duration]}
}

// checkoutFlags returns the flags that plan and apply share.
func checkoutFlags() []cli.Flag {
	return append(varFlags(),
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

func positive(n int) error {
	if n < 1 {
		return errors.New("it must be at least 1")
	}
	return nil
}
