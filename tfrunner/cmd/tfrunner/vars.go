package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/choose"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func varsCommand() *cli.Command {
	var sources []tfvars.Source
	return &cli.Command{
		Name:      "vars",
		Usage:     "Show each variable's final value, its origin and what it shadowed",
		ArgsUsage: "DIR",
		Description: `Gives the values that Terraform would, without running it. Validation blocks are not evaluated.
DIR is a module or a Terragrunt unit.

Examples:
  tfrunner vars infra -var-file prod.tfvars -var replicas=3
  tfrunner vars infra -json`,
		Flags: append(varFlags(&sources),
			&cli.BoolFlag{Name: "json", Usage: "print JSON, with long values whole"},
			&cli.BoolFlag{Name: "show-sensitive", Usage: "print sensitive and ephemeral values in clear"},
		),
		Action: func(ctx context.Context, cmd *cli.Command) error { return explainVars(ctx, cmd, sources) },
	}
}

func explainVars(ctx context.Context, cmd *cli.Command, sources []tfvars.Source) error {
	resolve := resolveModule
	if terragrunt.IsUnit(cmd.Args().First()) {
		resolve = resolveUnit
	}
	set, err := resolve(ctx, cmd, sources)
	if set == nil {
		return err
	}
	for _, warning := range set.Warnings() {
		fmt.Fprintln(cmd.Root().ErrWriter, "warning:", console.Line(warning.String()))
	}
	if err != nil {
		return err
	}
	if cmd.Bool("show-sensitive") {
		set = set.Reveal()
	}
	if !cmd.Bool("json") {
		_, err = io.WriteString(cmd.Root().Writer, set.String())
		return err
	}
	encoder := json.NewEncoder(cmd.Root().Writer)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(set)
}

func resolveModule(ctx context.Context, cmd *cli.Command, sources []tfvars.Source) (*tfvars.Set, error) {
	dir := cmd.Args().First()
	tofu, err := readsTofuFiles(ctx, dir, "")
	if err != nil {
		return nil, err
	}
	return tfvars.Resolve(tfvars.Module{Dir: dir, OpenTofu: tofu}, sources...)
}

// resolveUnit resolves the variables of a Terragrunt unit's module, on a copy that has the unit's own and generated files.
func resolveUnit(ctx context.Context, cmd *cli.Command, sources []tfvars.Source) (*tfvars.Set, error) {
	unit, err := terragrunt.Read(ctx, cmd.Args().First(), terragrunt.Options{})
	if err != nil {
		return nil, err
	}
	for _, warning := range unit.Warnings {
		fmt.Fprintln(cmd.Root().ErrWriter, "warning: Terragrunt:", console.Line(warning))
	}
	top, err := os.MkdirTemp("", "tfrunner-unit")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(top)
	dir, err := unit.Stage(ctx, top)
	if err != nil {
		return nil, err
	}
	tofu, err := readsTofuFiles(ctx, dir, unit.Binary)
	if err != nil {
		return nil, err
	}
	module, err := source.Load(dir, tofu)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), dir+string(os.PathSeparator), ""))
	} else if len(module.Files) == 0 {
		return nil, fmt.Errorf("no Terraform configuration files in the Terragrunt unit %s, or in its source", unit.Dir)
	}
	set, err := vars.Resolve(module, dir, append(sources, unit.Vars(dir))...)
	return (*tfvars.Set)(set), err
}

// readsTofuFiles reports whether dir has .tofu files and the engine, which may be named, is one that reads them.
// With no Terraform installed, it says yes.
func readsTofuFiles(ctx context.Context, dir, named string) (bool, error) {
	entries, _ := os.ReadDir(dir) // Resolve reports a directory that cannot be read
	isTofu := func(e os.DirEntry) bool { return strings.HasSuffix(strings.TrimSuffix(e.Name(), ".json"), ".tofu") }
	if !slices.ContainsFunc(entries, isTofu) {
		return false, nil
	}
	terraform, _ := exec.LookPath("terraform")
	if named != "" {
		binary, err := install.Find(ctx, install.Options{Path: named, Dir: dir})
		return binary.OpenTofu, err
	} else if cmp.Or(os.Getenv("TFRUNNER_BINARY"), terraform) == "" {
		return true, nil
	}
	binary, err := choose.ForDir(ctx, dir)
	return binary.OpenTofu, err
}

// varFlags returns -var and -var-file, which append to sources in the order that they are given.
func varFlags(sources *[]tfvars.Source) []cli.Flag {
	return []cli.Flag{
		&cli.GenericFlag{Name: "var", Usage: "set a variable, as `NAME=VALUE`; the last setting wins",
			Value: eachUse(func(arg string) { *sources = append(*sources, tfvars.Flag(arg)) })},
		&cli.GenericFlag{Name: "var-file", Usage: "read variables from `FILE`", TakesFile: true,
			Value: eachUse(func(path string) { *sources = append(*sources, tfvars.File(path)) })},
	}
}

// eachUse is the value of a flag that may be repeated. It is called with each argument.
type eachUse func(arg string)

func (f eachUse) Set(arg string) error { f(arg); return nil }
func (eachUse) String() string         { return "" }
func (f eachUse) Get() any             { return f }
