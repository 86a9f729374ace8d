package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
)

func installCommand() *cli.Command {
	return &cli.Command{
		Name:      "install",
		Usage:     "Find or download Terraform, and print its path",
		ArgsUsage: "[VERSION]",
		Description: `Looks at TFRUNNER_BINARY, PATH and the cache, and only then downloads a release and checks its
signature. TFRUNNER_MIRROR names a site to use in place of releases.hashicorp.com.

Examples:
  tfrunner install
  export TFRUNNER_BINARY=$(tfrunner install 1.9.8)`,
		Action: func(ctx context.Context, cmd *cli.Command) error {
			log.SetFlags(0) // the default logger then writes a plain line to stderr
			binary, err := install.Find(ctx, install.Options{Version: cmd.Args().First(), Logger: slog.Default()})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.Root().Writer, binary.Path)
			return err
		},
	}
}
