package initcache

import (
	"path/filepath"

	"github.com/zclconf/go-cty/cty"
)

// writeBackend writes the record by which Terraform knows that the local backend is initialized.
func (j *job) writeBackend() error {
	if j.StatePath == "" {
		return nil
	}
	path, err := filepath.Rel(j.Terraform.Dir, j.StatePath)
	if err != nil {
		return err
	}
	path = filepath.ToSlash(path)

	settings := cty.ObjectVal(map[string]cty.Value{"path": cty.StringVal(path), "workspace_dir": cty.NullVal(cty.String)})
	return writeJSON(filepath.Join(j.Terraform.Dir, dataDir, "terraform.tfstate"), map[string]any{
		"version": 3,
		"backend": map[string]any{
			"type":   "local",
			"config": map[string]any{"path": path, "workspace_dir": nil},
			"hash":   cty.TupleVal([]cty.Value{cty.StringVal("local"), settings}).Hash(),
		},
	})
}
