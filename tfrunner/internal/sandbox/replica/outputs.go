package replica

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// IsChild reports whether a module looks as if it is only meant to be called: it configures no provider
// and no backend, and is no example.
func IsChild(m *source.Module) bool {
	hasState := func(settings *source.Block) bool {
		return slices.ContainsFunc(settings.Blocks, func(b *source.Block) bool {
			return slices.Contains([]string{"backend", "cloud", "state_store"}, b.Type)
		})
	}
	isExample := func(dir string) bool { return strings.TrimSuffix(filepath.Base(dir), "s") == "example" }
	return len(m.OfType("provider")) == 0 && !slices.ContainsFunc(m.OfType("terraform"), hasState) && !isExample(m.Dir) && !isExample(filepath.Dir(m.Dir))
}

// MarkSensitive marks an output of the copy in dir as sensitive. It fails if it has done so before.
func MarkSensitive(dir, output string) error {
	f, err := os.OpenFile(filepath.Join(dir, "zzz_output_"+output+overrideSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = fmt.Fprintf(f, "output %q {\n  sensitive = true\n}\n", output)
	return err
}
