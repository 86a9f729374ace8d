package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/savedplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

const aboutPlan = `PLAN is the output of "terraform show -json", a saved plan, or - for standard input.
Only a saved plan needs Terraform, and the initialized directory that it was made in.`

func dirFlag() cli.Flag {
	return &cli.StringFlag{Name: "dir", Usage: "the `DIR` that was planned; its sources complete the graph"}
}

// readPlan reads a PLAN argument. It also returns the directory of its sources, if that is known.
func readPlan(ctx context.Context, cmd *cli.Command, path string) (plan *tfplan.Plan, dir string, err error) {
	if dir = cmd.String("dir"); dir != "" {
		if _, err := os.ReadDir(dir); err != nil {
			return nil, "", fmt.Errorf("-dir: %w", err)
		}
	}
	data, err := readInput(cmd.Root().Reader, path)
	if err != nil {
		return nil, "", fmt.Errorf("cannot read the plan: %w", err)
	}
	var saved *savedplan.File
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) { // a zip archive
		if saved, err = savedplan.Open(data); err != nil {
			return nil, "", fmt.Errorf("cannot read the plan: %w", err)
		}
	}
	var dataDir string
	switch beside := filepath.Dir(path); {
	case saved != nil || bytes.HasPrefix(data, []byte(`{"remote_plan_format"`)): // or the bookmark of a run on HCP Terraform
		dir = cmp.Or(dir, plannedIn(path))
		if data, dataDir, err = showPlan(ctx, dir, data); err != nil {
			return nil, "", fmt.Errorf("cannot read the saved plan in the directory %q (see -dir): %w", dir, err)
		}
		if !cmd.IsSet("dir") && !holdsModule(dir) {
			dir = ""
		}
	case dir == "" && cmd.IsSet("rules") && path != "-" && holdsModule(beside):
		// A rule may need the whole graph, and one -dir cannot serve the plans of a monorepo.
		if plan, err = tfplan.Parse(data, tfplan.Sources(beside)); err != nil {
			return nil, "", err
		}
		if _, err := plan.Graph(); err == nil { // so they are the sources that were planned
			return plan, beside, nil
		}
	}
	plan, err = tfplan.Parse(data, tfplan.Sources(dir), func(o *planoption.Set) { o.DataDir = dataDir })
	if err == nil && saved != nil && saved.Errored() { // the JSON of Terraform 1.4 and 1.5 does not say so
		plan.Errored, plan.Applyable = true, false
	}
	return plan, dir, err
}

// readInput reads a file, or stdin for "-", but no further than shows that it is too large.
func readInput(stdin io.Reader, path string) ([]byte, error) {
	var data bytes.Buffer
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			if info.IsDir() {
				return nil, fmt.Errorf("%s is a directory; run `terraform plan -out=tfplan` in it, and name that file", path)
			}
			if info.Size() > tfplan.MaxSize {
				return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, tfplan.MaxSize>>20)
			}
			data.Grow(int(info.Size()) + bytes.MinRead)
		}
		stdin = file
	}
	_, err := data.ReadFrom(io.LimitReader(stdin, tfplan.MaxSize+1))
	return data.Bytes(), err
}

// plannedIn guesses where a saved plan was made: beside the file, or else in the working directory.
func plannedIn(path string) string {
	if dir := filepath.Dir(path); holdsModule(dir) {
		return dir
	}
	return "."
}

func holdsModule(dir string) bool {
	m, err := source.Load(dir, true)
	return err != nil || len(m.Files) > 0
}
