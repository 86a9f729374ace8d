package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/report"
)

// formatFlag returns -format, whose default is the first of the formats.
func formatFlag(formats ...report.Format) cli.Flag {
	var choices []string
	for _, format := range formats {
		choices = append(choices, string(format))
	}
	list := strings.Join(choices, ", ")
	return &cli.StringFlag{
		Name:  "format",
		Usage: "write `FORMAT`: " + strings.Replace(list, ",", " (default),", 1),
		Value: choices[0],
		Validator: func(format string) error {
			if !slices.Contains(choices, format) {
				return fmt.Errorf("want one of %s", list)
			}
			return nil
		},
	}
}

func chosenFormat(cmd *cli.Command) report.Format { return report.Format(cmd.String("format")) }
