package replica

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

const overrideSuffix = "_tfrunner_override.tf"

// backendFile is the override file that gives a copy its backend.
const backendFile = "zzz_state" + overrideSuffix

// dropForeignState takes out the blocks that would put a sandbox's state elsewhere, or make it unreadable.
func dropForeignState(f *source.File, b *source.Block) []change {
	return slices.Concat(
		drop(f, b, "terraform", "backend"), drop(f, b, "terraform", "cloud"), drop(f, b, "terraform", "state_store"),
		drop(f, b, "terraform", "encryption", "state"), drop(f, b, "terraform", "encryption", "plan"),
	)
}

// Isolate takes the backend, cloud and encryption blocks out of the copy of the root module.
func (r Replica) Isolate(root *source.Module) error { return edit(root, r.Dir, dropForeignState) }

// WriteBackend gives the isolated root module in dir a backend.
func WriteBackend(dir, kind string, settings map[string]string) error {
	override := hclwrite.NewFile()
	backend := override.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("backend", []string{kind})
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		backend.Body().SetAttributeValue(name, cty.StringVal(settings[name]))
	}
	return os.WriteFile(filepath.Join(dir, backendFile), override.Bytes(), 0o600)
}

// RemoveBackend undoes [WriteBackend].
func RemoveBackend(dir string) error { return os.RemoveAll(filepath.Join(dir, backendFile)) }

// AllowDestroy edits the copy, whose configuration is tree, so that all of it can be destroyed. It lifts prevent_destroy
// and destroy = false, and drops the import blocks, which would bring back an object that teardown means to spare.
func (r Replica) AllowDestroy(tree *source.Tree) error {
	for m := range tree.Modules() {
		if !fspath.Contains(r.Top, m.Dir) && m != tree.Module {
			continue
		}
		if err := edit(m, m.Dir, func(f *source.File, b *source.Block) []change {
			if b.Type == "terraform" && m == tree.Module {
				return dropForeignState(f, b)
			}
			return append(drop(f, b, "import"), liftLifecycle(b)...)
		}); err != nil {
			return err
		}
	}
	return nil
}

// liftLifecycle edits the settings where they stand, since Terraform takes no destroy from an override file.
func liftLifecycle(b *source.Block) (changes []change) {
	for _, lifecycle := range b.OfType("lifecycle") {
		for name, attr := range lifecycle.Attrs {
			if b.Type == "resource" && (name == "prevent_destroy" || name == "destroy") {
				changes = append(changes, replace(attr.Expr.Range(), strconv.FormatBool(name == "destroy")))
			}
		}
	}
	return changes
}
