package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// An Installed is one entry of modules.json, Terraform's list of the modules that init installed.
type Installed struct {
	Key     string // as in [Tree]
	Source  string
	Version string `json:",omitempty"`
	Dir     string // relative to the root module
}

const manifestFile = "modules.json"

type manifest struct{ Modules []Installed }

// ReadManifest returns the list in dir, which is as a rule .terraform/modules. A missing or empty file lists nothing.
func ReadManifest(dir string) ([]Installed, error) {
	path := filepath.Join(dir, manifestFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil, nil
	}
	var m manifest
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	if err != nil {
		return nil, fmt.Errorf("read installed modules from %s: %w", path, err)
	}
	return m.Modules, nil
}

// WriteManifest writes the list in dir, which it creates if need be.
func WriteManifest(dir string, modules []Installed) error {
	data, err := json.Marshal(manifest{modules})
	if err = errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestFile), data, 0o600)
}
