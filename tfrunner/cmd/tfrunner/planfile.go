package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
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
	isArchive := bytes.HasPrefix(data, []byte("PK\x03\x04")) // as a saved plan is
	if isArchive {
		if err := checkArchive(data); err != nil {
			return nil, "", fmt.Errorf("cannot read the plan: %w", err)
		}
	}
	var dataDir string
	switch beside := filepath.Dir(path); {
	case isArchive || bytes.HasPrefix(data, []byte(`{"remote_plan_format"`)): // or the bookmark of a run on HCP Terraform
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
	plan, err = tfplan.Parse(data, tfplan.Sources(dir), func(o *bridge.PlanOptions) { o.DataDir = dataDir })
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

// checkArchive tells a saved plan from other zip archives, such as a CI job's artifact that holds one.
func checkArchive(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return errors.New("it starts as a saved plan does, but is truncated or damaged")
	}
	if !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "tfstate" }) {
		return errors.New("it is a zip archive, but not a saved plan; unpack it first")
	}
	return nil
}

// plannedIn guesses where a saved plan was made: beside the file, or else in the working directory.
func plannedIn(path string) string {
	if dir := filepath.Dir(path); holdsModule(dir) {
		return dir
	}
	return "."
}

func holdsModule(dir string) bool {
	for _, pattern := range []string{"*.tf", "*.tf.json", "*.tofu", "*.tofu.json"} {
		if found, _ := fs.Glob(os.DirFS(dir), pattern); len(found) > 0 {
			return true
		}
	}
	return false
}
