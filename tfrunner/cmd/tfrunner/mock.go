package main

import (
	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
)

func mockFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "mock", Usage: "stand in for the provider `NAME`, which then needs no credentials; may be repeated"},
	}
}

// loadMocks returns the mocks that the mockFlags ask for.
func loadMocks(cmd *cli.Command) (mocks []tfrunner.Mock, err error) {
	for _, name := range cmd.StringSlice("mock") {
		mocks = append(mocks, tfrunner.Mock{Provider: name})
	}
	return mocks, nil
}
