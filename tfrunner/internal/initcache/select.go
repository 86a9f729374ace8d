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

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
)

// A wish is all that decides which package init selects for one provider.
type wish struct {
	address     string
	constraints []string
	lock        lockFile // the entries that bear on it
	pinned      bool     // asking again could not change the answer
	origin      string   // the entry with every choice made from the same sources
	path        string   // of this wish's choice
}

// A choice is init's answer to a wish.
type choice struct {
	Lock lockEntry
	Hash string
	Made time.Time
}

func (j *job) wish(address string, constraints []string) wish {
	w := wish{address: address, constraints: constraints, lock: lockFile{}}
	for locked, entry := range j.lock {
		// OpenTofu keeps to the version that Terraform locked under its own registry's name.
		if locked == address || j.Terraform.Tofu && withoutHost(locked) == withoutHost(address) {
			w.lock[locked] = entry
		}
	}
	w.origin = j.cache.path(choicesDir, digest(address, platform, j.cli.digest, j.cli.offerings(j.Terraform.Dir, address)))
	entry := w.origin
	if len(w.lock[address].Hashes) > 0 { // then it does not matter where the package comes from
		entry = j.cache.path(choicesDir, digest(address, platform))
	}
	w.pinned = entry != w.origin || !j.cli.network
	w.path = filepath.Join(entry, digest(j.engineID(), constraints, w.lock))
	return w
}

func withoutHost(address string) string {
	_, rest, _ := strings.Cut(address, "/")
	return rest
}

func (j *job) engineID() string { return fmt.Sprint(j.Terraform.Tofu, j.Terraform.Version) }

// selectProviders returns a package for each required provider, and asks init about those that the cache cannot answer.
func (j *job) selectProviders(ctx context.Context, required map[string][]string) (map[string]selection, error) {
	var open []wish
	for address, constraints := range required {
		open = append(open, j.wish(address, constraints))
	}
	selected := map[string]selection{}
	recall := func(w wish) bool {
		s, found := j.recall(w)
		if found {
			selected[w.address] = s
		}
		return found
	}
	if open = slices.DeleteFunc(open, recall); len(open) == 0 {
		return selected, nil
	}

	var addresses []string
	for _, w := range open {
		addresses = append(addresses, w.address)
	}
	unlock, err := j.cache.exclude(ctx, addresses...)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if open = slices.DeleteFunc(open, recall); len(open) == 0 { // whoever held the lock had the same wishes
		return selected, nil
	}
	resolved, err := j.resolve(ctx, open)
	maps.Copy(selected, resolved)
	return selected, err
}

func (j *job) recall(w wish) (selection, bool) {
	var c choice
	if readJSON(w.path, &c) != nil || !j.cache.current(c.Made, w.pinned) || !slices.Contains(c.Lock.Hashes, c.Hash) {
		return selection{}, false
	}
	touch(filepath.Dir(w.path))
	p, found := j.cache.findPackage(w.address, c.Lock.Version, c.Hash)
	return selection{p, c.Lock}, found
}

// resolve runs init on a module that has nothing but the wishes, and keeps its answers.
// That module stands beside the root, so that relative paths in the CLI configuration hold.
func (j *job) resolve(ctx context.Context, wishes []wish) (map[string]selection, error) {
	started, tf := time.Now(), j.Terraform
	dir, err := os.MkdirTemp(filepath.Dir(tf.Dir), ".terraform-init")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	env, err := j.writeWishes(dir, wishes)
	if err != nil {
		return nil, err
	}
	tf.Dir = dir
	if err := run(ctx, tf.WithEnv(env), "init", "-backend=false", "-input=false"); err != nil {
		return nil, err
	}

	lock, err := readLock(dir)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(lock, func(address string, _ lockEntry) bool {
		return !slices.ContainsFunc(wishes, func(w wish) bool { return w.address == address })
	})
	selected, err := j.cache.admitAll(dir, lock)
	if err != nil {
		return nil, err
	}
	for _, w := range wishes {
		s, found := selected[w.address]
		if !found {
			return nil, fmt.Errorf("init did not install provider %s", w.address)
		}
		c := choice{Lock: s.lock, Hash: s.Hash, Made: started}
		if err := errors.Join(j.cache.record(w.path, c), j.cache.record(filepath.Join(w.origin, digest(s.Version)), c)); err != nil {
			return nil, err
		}
	}
	return selected, nil
}

// writeWishes fills dir with a module that requires the wishes, and returns what to add to init's environment.
func (j *job) writeWishes(dir string, wishes []wish) (map[string]string, error) {
	env := map[string]string{"CHECKPOINT_DISABLE": "1"}
	required, lock := map[string]map[string]string{}, lockFile{}
	for i, w := range wishes {
		requirement := map[string]string{"source": w.address}
		if len(w.constraints) > 0 {
			requirement["version"] = strings.Join(w.constraints, ", ")
		}
		required[fmt.Sprintf("%s-%d", path.Base(w.address), i)] = requirement
		maps.Copy(lock, w.lock)

		if plugins := filepath.Join(dir, dataDir, "plugins"); j.cli.network && j.offer(w, plugins) {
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
func (j *job) offer(w wish, plugins string) (offered bool) {
	earlier, _ := os.ReadDir(w.origin)
	for _, file := range earlier {
		var c choice
		if readJSON(filepath.Join(w.origin, file.Name()), &c) != nil {
			continue
		}
		if locked := w.lock[w.address].Hashes; len(locked) > 0 && !slices.Contains(locked, c.Hash) {
			continue
		}
		if p, found := j.cache.findPackage(w.address, c.Lock.Version, c.Hash); found && file.Name() == digest(p.Version) {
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
