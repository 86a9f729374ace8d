package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/choose"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Variables resolves those of the module or Terragrunt unit in dir. Unlike a [Loader], it needs no Terraform to be installed.
func Variables(ctx context.Context, dir string, sources []tfvars.Source, warn func(string)) (*tfvars.Set, error) {
	var binary string
	if terragrunt.IsUnit(dir) {
		unit, err := terragrunt.Read(ctx, dir, terragrunt.Options{})
		if err != nil {
			return nil, err
		}
		for _, warning := range unit.Warnings {
			warn("Terragrunt: " + warning)
		}
		top, err := os.MkdirTemp("", "tfrunner-unit")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(top)
		if dir, err = unit.Stage(ctx, top); err != nil {
			return nil, err
		}
		if module, err := source.Load(dir, true); err != nil {
			return nil, errors.New(strings.ReplaceAll(err.Error(), dir+string(os.PathSeparator), ""))
		} else if len(module.Files) == 0 {
			return nil, fmt.Errorf("no Terraform configuration files in the Terragrunt unit %s, or in its source", unit.Dir)
		}
		binary, sources = unit.Binary, append(slices.Clip(sources), unit.Vars(dir))
	}
	tofu, err := readsTofuFiles(ctx, dir, binary)
	if err != nil {
		return nil, err
	}
	set, err := tfvars.Resolve(tfvars.Module{Dir: dir, OpenTofu: tofu}, sources...)
	for _, warning := range set.Warnings() {
		warn(warning.String())
	}
	return set, err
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
