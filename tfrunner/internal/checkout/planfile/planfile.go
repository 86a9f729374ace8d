// Package planfile reads the plans that others have made, as JSON or as saved, and finds where each was made.
package planfile

import (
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
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/savedplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Reader reads the plans that one command names.
type Reader struct {
	Stdin       io.Reader // for the path "-"
	Dir         string    // that was planned, or one above those that were; "" if it is not known
	SeekSources bool      // for JSON even without Dir
}

// An Input is one plan that a path gives, not yet parsed.
type Input struct {
	Name string

	path        string
	data        []byte
	err         error
	amongOthers bool // so that Dir may be above its directory
}

// Inputs returns the plans in the files, and none twice where globs overlap. A file that cannot be read gives one that fails to parse.
func (r Reader) Inputs(paths ...string) (inputs []Input) {
	seen := map[string]bool{}
	for _, path := range paths {
		if seen[filepath.Clean(path)] {
			continue
		}
		seen[filepath.Clean(path)] = true
		data, err := readInput(r.Stdin, path)
		plans := splitPlans(data)
		for i, plan := range plans {
			in := Input{Name: path, path: path, data: plan, err: err}
			if len(plans) > 1 { // whose place says nothing of where each was made
				in.Name, in.path = strings.TrimSuffix(fmt.Sprintf("plan %d of %s", i+1, path), " of -"), "-"
			}
			inputs = append(inputs, in)
		}
	}
	for i := range inputs {
		inputs[i].amongOthers = len(inputs) > 1
	}
	return inputs
}

// Parse returns a plan and, if that is known, the directory of its sources.
func (r Reader) Parse(ctx context.Context, in Input) (plan *tfplan.Plan, dir string, err error) {
	top, path, data := r.Dir, in.path, in.data
	if in.err != nil {
		return nil, "", fmt.Errorf("cannot read the plan: %w", in.err)
	}
	if _, err := os.ReadDir(top); err != nil && top != "" {
		return nil, "", fmt.Errorf("-dir: %w", err)
	}
	if top != "" && holdsModule(top) && !terragrunt.IsUnit(top) {
		dir = top
	}
	isArchive := bytes.HasPrefix(data, []byte("PK\x03\x04"))
	if isArchive {
		if _, err = savedplan.Open(data); err != nil {
			return nil, "", fmt.Errorf("cannot read the plan: %w", err)
		}
	}
	var dataDir string
	var saved []byte
	switch {
	case isArchive || savedplan.IsRemote(data):
		saved = data
		dir = cmp.Or(slices.Concat([]string{dir}, homesOf(path, cmp.Or(top, ".")), workingDirs(cmp.Or(top, ".")), []string{top, "."})...)
		if data, dataDir, err = showPlan(ctx, dir, data); err != nil {
			return nil, "", fmt.Errorf("cannot read the saved plan in the directory %q (see -dir): %w", dir, err)
		}
		if top == "" && !holdsModule(dir) {
			dir = ""
		}
	case dir == "" && (top != "" || r.SeekSources):
		if dir = sourcesOf(data, path, top); !in.amongOthers {
			dir = cmp.Or(dir, top) // whose graph then says what does not fit
		}
	}
	if plan, err = savedplan.Parse(saved, data, dir, tfplan.Sources(dir), func(o *planoption.Set) { o.DataDir = dataDir }); err != nil {
		return nil, "", err
	}
	plan.Targets = checkout.Plan{Plan: plan, Data: saved}.SealedTargets()
	return plan, dir, nil
}

// splitPlans returns the plans in a file that has one on each line, as "terragrunt run --all -- show -json" prints them, or else the file.
func splitPlans(data []byte) [][]byte {
	text := data
	if !bytes.HasPrefix(data, []byte("{")) { // else there is no byte order mark, and no need of a copy
		text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	var lines [][]byte
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte(`{"format_version"`)) && bytes.HasSuffix(line, []byte("}")) {
			lines = append(lines, line)
		} else if len(line) > 0 {
			return [][]byte{data}
		}
	}
	if len(lines) < 2 {
		return [][]byte{data}
	}
	return lines
}

// readInput reads a file, or stdin for "-", but no further than shows that it is too large.
func readInput(stdin io.Reader, path string) ([]byte, error) {
	var data bytes.Buffer
	if _, pattern := fspath.CutPattern(path); pattern {
		return nil, fmt.Errorf("%s names directories; name the plans' files, as in envs/*/tfplan", path)
	}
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

func holdsModule(dir string) bool {
	m, err := source.Load(dir, true)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist) // its files have a fault, which whoever reads them reports
	}
	return len(m.Files) > 0
}
