package terragrunt

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// markDeployed gives the module the signs of being deployed that the unit has: a backend for its remote_state
// block, and any state that Terragrunt keeps in its cache. A sandbox uses neither.
func (u *Unit) markDeployed(dir string) error {
	if state := u.config.RemoteState; state != nil {
		text := fmt.Sprintf("terraform {\n  backend %q {}\n}\n", state.Backend)
		return os.WriteFile(filepath.Join(dir, "remote_state_override.tf"), []byte(text), 0o600)
	}
	for i, state := range u.cachedStates() {
		if err := replica.CopyFile(state, filepath.Join(dir, fmt.Sprintf("terragrunt-cache-%d.tfstate", i+1))); err != nil {
			return err
		}
	}
	return nil
}

// cachedStates returns the state files in the unit's caches. A cache has a directory for each unit that shares it, and within that
// one for each source. Only another unit's is passed over, so a state is still found after the checkout has moved.
func (u *Unit) cachedStates() (states []string) {
	_, within, local := u.localSource()
	if !local {
		within = subdirectory(u.config.Terraform.Source)
	}
	for _, cache := range u.caches() {
		for _, pattern := range []string{"*.tfstate", "terraform.tfstate.d/*/terraform.tfstate"} {
			names, _ := fs.Glob(os.DirFS(cache), path.Join("*", "*", within, pattern))
			for _, name := range names {
				key, _, _ := strings.Cut(name, "/")
				if !slices.ContainsFunc(u.view.Units, func(other string) bool { return cacheKey(other) == key && other != u.Dir && !sameFile(other, u.Dir) }) {
					states = append(states, filepath.Join(cache, name))
				}
			}
		}
	}
	return states
}

// caches returns the directories in which Terragrunt may have run the unit.
// A relative one starts where Terragrunt was started, which for many units at once is above them.
func (u *Unit) caches() []string {
	all := []string{filepath.Join(u.Dir, cacheDir)}
	for _, named := range []string{u.config.DownloadDir, u.options.getenv("TG_DOWNLOAD_DIR")} {
		for dir := range ancestors(u.Dir) {
			if cache := u.view.original(fspath.From(dir, named)); named != "" && !slices.Contains(all, cache) {
				all = append(all, cache)
			}
		}
	}
	return all
}

// cacheKey returns the name of a unit's directory in a cache.
func cacheKey(unit string) string {
	sum := sha1.Sum([]byte(unit))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
