package initcache

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
)

// A requirement is all that decides which package init selects for one provider.
type requirement struct {
	address     string
	constraints []string
	lock        lockFile // the entries that bear on it
	pinned      bool     // asking again could not change the answer
	origin      string   // the entry with every choice made from the same sources
	path        string   // of this requirement's choice
}

// A choice is init's answer to a requirement.
type choice struct {
	Lock lockEntry
	Hash string
	Made time.Time
}

func (j *job) requirement(address string, constraints []string) requirement {
	r := requirement{address: address, constraints: constraints, lock: lockFile{}}
	for locked, entry := range j.lock {
		// OpenTofu keeps to the version that Terraform locked under its own registry's name.
		if locked == address || j.Terraform.Tofu && withoutHost(locked) == withoutHost(address) {
			r.lock[locked] = entry
		}
	}
	r.origin = j.cache.path(choicesDir, digest(address, platform, j.cli.digest, j.cli.offerings(j.Terraform.Dir, address)))
	entry := r.origin
	if len(r.lock[address].Hashes) > 0 { // then it does not matter where the package comes from
		entry = j.cache.path(choicesDir, digest(address, platform))
	}
	r.pinned = entry != r.origin || !j.cli.network
	r.path = filepath.Join(entry, digest(j.engineID(), constraints, r.lock))
	return r
}

func withoutHost(address string) string {
	_, rest, _ := strings.Cut(address, "/")
	return rest
}

func (j *job) engineID() string { return fmt.Sprint(j.Terraform.Tofu, j.Terraform.Version) }

// selectProviders returns a package for each required provider, and asks init about those that the cache cannot answer.
func (j *job) selectProviders(ctx context.Context, required map[string][]string) (map[string]selection, error) {
	var open []requirement
	for address, constraints := range required {
		open = append(open, j.requirement(address, constraints))
	}
	selected := map[string]selection{}
	recall := func(r requirement) bool {
		s, found := j.recall(r)
		if found {
			selected[r.address] = s
		}
		return found
	}
	if open = slices.DeleteFunc(open, recall); len(open) == 0 {
		return selected, nil
	}

	var addresses []string
	for _, r := range open {
		addresses = append(addresses, r.address)
	}
	unlock, err := j.cache.exclude(ctx, addresses...)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if open = slices.DeleteFunc(open, recall); len(open) == 0 { // whoever held the lock had the same requirements
		return selected, nil
	}
	started := time.Now()
	found := j.findLocked(open)
	rest := slices.DeleteFunc(slices.Clone(open), func(r requirement) bool { return found[r.address].Hash != "" })
	if len(rest) > 0 {
		resolved, err := j.resolve(ctx, rest)
		if err != nil {
			return nil, err
		}
		maps.Copy(found, resolved)
	}
	for _, r := range open {
		s, ok := found[r.address]
		if !ok {
			return nil, fmt.Errorf("init did not install provider %s", r.address)
		}
		c := choice{Lock: s.lock, Hash: s.Hash, Made: started}
		if err := errors.Join(j.cache.record(r.path, c), j.cache.record(filepath.Join(r.origin, digest(s.Version)), c)); err != nil {
			return nil, err
		}
		selected[r.address] = s
	}
	return selected, nil
}

func (j *job) recall(r requirement) (selection, bool) {
	var c choice
	if readJSON(r.path, &c) != nil || !j.cache.current(c.Made, r.pinned) || !slices.Contains(c.Lock.Hashes, c.Hash) {
		return selection{}, false
	}
	touch(filepath.Dir(r.path))
	p, found := j.cache.findPackage(r.address, c.Lock.Version, c.Hash)
	return selection{p, c.Lock}, found
}

// resolve runs init on a module that has nothing but the requirements, and stores the packages.
// That module stands beside the root, so that relative paths in the CLI configuration hold.
func (j *job) resolve(ctx context.Context, requirements []requirement) (map[string]selection, error) {
	tf := j.Terraform
	dir, err := os.MkdirTemp(filepath.Dir(tf.Dir), ".terraform-init")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	env, err := j.writeRequirements(dir, requirements)
	if err != nil {
		return nil, err
	}
	early := j.copyEarly(requirements)
	defer early.discard()
	tf.Dir = dir
	if err := run(ctx, tf.WithEnv(env), "init", "-backend=false", "-input=false"); err != nil {
		return nil, err
	}

	lock, err := readLock(dir)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(lock, func(address string, _ lockEntry) bool {
		return !slices.ContainsFunc(requirements, func(r requirement) bool { return r.address == address })
	})
	return j.cache.admitAll(dir, lock, early)
}

// writeRequirements fills dir with a module that requires the requirements, and returns what to add to init's environment.
func (j *job) writeRequirements(dir string, requirements []requirement) (map[string]string, error) {
	env := map[string]string{"CHECKPOINT_DISABLE": "1"}
	required, lock := map[string]map[string]string{}, lockFile{}
	for i, r := range requirements {
		entry := map[string]string{"source": r.address}
		if len(r.constraints) > 0 {
			entry["version"] = strings.Join(r.constraints, ", ")
		}
		required[fmt.Sprintf("%s-%d", path.Base(r.address), i)] = entry
		maps.Copy(lock, r.lock)

		if plugins := filepath.Join(dir, dataDir, "plugins"); j.cli.network && j.offer(r, plugins) {
			env["TF_PLUGIN_CACHE_DIR"] = plugins
			env["TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE"] = "1"
		}
	}
	entries, err := os.ReadDir(j.Terraform.Dir)
	for _, entry := range entries {
		if name := entry.Name(); name != dataDir && name != lockName && !isConfiguration(name) {
			_ = os.Symlink(filepath.Join(j.Terraform.Dir, name), filepath.Join(dir, name)) // rarely needed, and rarely allowed on Windows
		}
	}
	module := map[string]any{"terraform": map[string]any{"required_providers": required}}
	return env, errors.Join(err, lock.write(dir), writeJSON(filepath.Join(dir, "required_providers.tf.json"), module))
}

// isConfiguration reports whether init would read the root module's file or directory of this name.
func isConfiguration(name string) bool {
	return name == "tests" || strings.Contains(name, ".tofu") || strings.Contains(name, ".tf") && !strings.Contains(name, ".tfrc")
}

// offer puts the packages that earlier came from the same sources in a plugin
// cache, so that choosing one of them again does not download it again.
func (j *job) offer(r requirement, plugins string) (offered bool) {
	earlier, _ := os.ReadDir(r.origin)
	for _, file := range earlier {
		var c choice
		if readJSON(filepath.Join(r.origin, file.Name()), &c) != nil {
			continue
		}
		if locked := r.lock[r.address].Hashes; len(locked) > 0 && !slices.Contains(locked, c.Hash) {
			continue
		}
		if p, found := j.cache.findPackage(r.address, c.Lock.Version, c.Hash); found && file.Name() == digest(p.Version) {
			offered = link(filepath.Dir(p.Binary), unpackedDir(plugins, p.Address, p.Version)) == nil || offered
		}
	}
	return offered
}

// run runs a part of init, and reports its failure as init's.
func run(ctx context.Context, tf engine.Terraform, args ...string) error {
	_, err := tf.Capture(ctx, append(args, "-no-color")...)
	if failed, ok := errors.AsType[*engine.Error](err); ok {
		failed.Command = "init"
	}
	return err
}
