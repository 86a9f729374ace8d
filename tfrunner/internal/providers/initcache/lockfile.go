package initcache

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

const lockName = ".terraform.lock.hcl"

// A lockFile is a dependency lock file, by provider address.
type lockFile map[string]lockEntry

type lockEntry struct {
	Version     string
	Constraints string
	Hashes      []string
}

// standInEntry stands in the lock file for a provider that is mocked or served. Terraform passes over it
// while the provider is reattached. Otherwise it can neither run nor install the real one.
var standInEntry = lockEntry{Version: "0.0.0-stand-in", Hashes: []string{"h1:tfrunner+stands+in+for+this+provider"}}

type lockBlock struct {
	Address     string   `hcl:"address,label"`
	Version     string   `hcl:"version"`
	Constraints string   `hcl:"constraints,optional"`
	Hashes      []string `hcl:"hashes,optional"`
}

// readLock reads the lock file of the root module in dir, without the entries of stand-ins. A missing file is empty.
func readLock(dir string) (lockFile, error) {
	data, err := source.ReadFile(filepath.Join(dir, lockName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var content struct {
		Providers []lockBlock `hcl:"provider,block"`
		Modules   []struct {
			Path string   `hcl:"path,label"`
			Rest hcl.Body `hcl:",remain"`
		} `hcl:"module,block"` // reserved, and ignored by Terraform
	}
	file, diags := source.Parse(lockName, data)
	if !diags.HasErrors() {
		diags = gohcl.DecodeBody(file.Body, nil, &content)
	}
	if diags.HasErrors() {
		return nil, diags
	}

	lock := lockFile{}
	for _, b := range content.Providers {
		_, repeated := lock[b.Address]
		if full, err := source.ProviderAddress(b.Address, false); err != nil || full != b.Address || repeated {
			return nil, errors.New(lockName + " has a bad or repeated address: " + b.Address)
		}
		if b.Version != standInEntry.Version {
			lock[b.Address] = lockEntry{b.Version, b.Constraints, b.Hashes}
		}
	}
	return lock, nil
}

// write replaces the lock file of the root module in dir, which may be a link to one that others share.
func (l lockFile) write(dir string) error {
	path := filepath.Join(dir, lockName)
	if len(l) == 0 {
		return os.RemoveAll(path)
	}
	file := hclwrite.NewFile()
	for _, address := range slices.Sorted(maps.Keys(l)) {
		entry := l[address]
		block := gohcl.EncodeAsBlock(lockBlock{address, entry.Version, entry.Constraints, entry.Hashes}, "provider")
		if entry.Constraints == "" {
			block.Body().RemoveAttribute("constraints")
		}
		if len(entry.Hashes) == 0 {
			block.Body().RemoveAttribute("hashes")
		}
		file.Body().AppendBlock(block)
	}
	return atomicfile.Write(path, file.Bytes())
}
