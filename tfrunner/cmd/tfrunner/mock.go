package main

import (
	"errors"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
)

func mockFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "mock", Usage: "stand in for the provider `NAME`, which then needs no credentials, or for all; may be repeated"},
		&cli.StringSliceFlag{Name: "mock-file", Usage: "mock providers with the values in a .tfmock.hcl `FILE`; may be repeated", TakesFile: true},
		&cli.StringSliceFlag{Name: "real", Usage: "leave the provider `NAME` real, though all is mocked; may be repeated"},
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
