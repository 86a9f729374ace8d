package guard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// fileAttributes gives, for each type of resource that writes a file, the attribute that names it.
var fileAttributes = map[string]string{
	"archive_file":         "output_path",
	"local_file":           "filename",
	"local_sensitive_file": "filename",
}

// FileAttribute returns the attribute that names the file which a type of resource writes, or "".
func FileAttribute(resourceType string) string { return fileAttributes[resourceType] }

// Files keeps a sandbox from writing over files that are not its own. It is safe for concurrent use.
type Files struct {
	Top string // holds the copy, in which every file is the sandbox's
	Dir string // Terraform's working directory

	own sync.Map
}

// Own notes that the sandbox has written the named file.
func (f *Files) Own(name string) { f.own.Store(f.resolve(name), true) }

// Check fails if the named file exists outside the copy and is not the sandbox's own.
func (f *Files) Check(name string) error {
	path := f.resolve(name)
	_, own := f.own.Load(path)
	if own || f.inCopy(path) {
		return nil
	}
	if _, err := os.Lstat(path); err != nil {
		return nil //nolint:nilerr // nothing is there, or the provider cannot reach it either
	}
	return fmt.Errorf("it would overwrite %s, which the sandbox did not create, and teardown would then delete it; "+
		"give it a path that is free, or one within the module", name)
}

func (f *Files) inCopy(path string) bool { return fspath.Contains(f.resolve(f.Top), path) }

// resolve returns the absolute path that a write to name reaches, whether or not the file exists.
func (f *Files) resolve(name string) string {
	if !filepath.IsAbs(name) {
		name = f.Dir + string(filepath.Separator) + name // Join would drop a link that .. follows
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return fspath.Real(name)
}

// CheckFiles fails if plan would write over a file outside the copy under top. Terraform runs in dir.
// A name that is known only during the apply is left to the providers' proxy.
func CheckFiles(top, dir string, plan *tfplan.Plan, mocked []string) (err error) {
	writers := func(changes []*tfplan.Change) []*tfplan.Change {
		return slices.DeleteFunc(changes, func(c *tfplan.Change) bool {
			return FileAttribute(c.Address.Type) == "" || slices.Contains(mocked, c.Provider)
		})
	}
	files, changes := Files{Top: top, Dir: dir}, writers(plan.Changes())
	for _, c := range slices.Concat(changes, writers(plan.Drift())) { // a file whose content has changed counts as gone
		if name, err := tfplan.As[string](c.Before.At(FileAttribute(c.Address.Type))); err == nil {
			files.Own(name)
		}
	}
	for _, c := range changes {
		name, unknown := tfplan.As[string](c.After.At(FileAttribute(c.Address.Type)))
		if unknown != nil || !Writes(c) {
			continue
		}
		if refusal := files.Check(name); refusal != nil {
			err = errors.Join(err, fmt.Errorf("cannot apply %s: %s", c.Name(), plan.Mask(refusal.Error())))
		}
	}
	return err
}
