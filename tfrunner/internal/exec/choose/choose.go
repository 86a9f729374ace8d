// Package choose finds the binary for a module, which Terraform and OpenTofu may read differently.
package choose

import (
	"cmp"
	"context"
	"errors"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A reading is a module as one of the engines reads it.
type reading struct {
	tree  *source.Tree
	fault error
}

func (r reading) usable() bool { return r.fault == nil && len(r.tree.Files) > 0 }

func (r reading) hasTests() bool {
	return r.fault == nil && r.tree.Suite != nil && len(r.tree.Suite.Files) > 0
}

func (r reading) constraint() string {
	if r.fault != nil {
		return ""
	}
	return r.tree.RequiredVersion()
}

// Binary returns a binary that fits the module, and the module as that binary reads it.
// It fills in the constraints of o from what load returns, with and without .tofu files.
func Binary(ctx context.Context, o install.Options, load func(tofu bool) (*source.Tree, error)) (install.Binary, *source.Tree, error) {
	var terraform reading
	terraform.tree, terraform.fault = load(false)
	tofu := terraform
	if terraform.fault != nil || hasTofuFiles(terraform.tree) || terraform.tree.Suite != nil && !terraform.hasTests() {
		tofu.tree, tofu.fault = load(true)
	}
	o.Constraint, o.TofuConstraint = terraform.constraint(), cmp.Or(tofu.constraint(), ">= 0")
	if tofu.fault == nil {
		o.NewTofuConstraint = cmp.Or(tofu.tree.CompatibleTofu(), ">= 0")
		if tofu.tree.HasLanguageBlock() {
			o.TofuConstraint = ">= 1.12"
		}
	}

	// A module is meant for OpenTofu if only that can read it or its tests, or only that is told which version it needs.
	forTerraform := terraform.usable() && !terraform.tree.HasLanguageBlock()
	o.OpenTofu = tofu.usable() && (!forTerraform || tofu.hasTests() && !terraform.hasTests() || o.Constraint == "" && tofu.constraint() != "")
	binary, err := install.Find(ctx, o)
	if err != nil && o.OpenTofu && forTerraform {
		o.OpenTofu = false
		binary, err = install.Find(ctx, o)
	}
	switch {
	case err != nil:
		return install.Binary{}, nil, errors.Join(terraform.fault, err)
	case binary.OpenTofu:
		if tofu.tree == terraform.tree && tofu.hasTests() { // which it reads in its own way
			tofu.tree, tofu.fault = load(true)
		}
		return binary, tofu.tree, tofu.fault
	}
	return binary, terraform.tree, terraform.fault
}

// ForDir returns the binary that a runner would choose for the module in dir, whether or not that can be read.
func ForDir(ctx context.Context, dir string) (install.Binary, error) {
	binary, _, err := Binary(ctx, install.Options{Dir: dir}, func(tofu bool) (*source.Tree, error) {
		return source.LoadTree(dir, source.Options{Tofu: tofu})
	})
	if binary.Path != "" {
		return binary, nil
	}
	return binary, err
}

func hasTofuFiles(tree *source.Tree) bool {
	for m := range tree.Modules() {
		if m.HasTofuFiles {
			return true
		}
	}
	return false
}
