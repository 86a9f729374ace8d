package initcache

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A modulesRecord describes cached modules.
type modulesRecord struct {
	Stamp  string
	Pinned bool
	Made   time.Time
}

func (j *job) modulesPath() string { return filepath.Join(j.Terraform.Dir, dataDir, "modules") }

// installModules gives the directory its own copy of each remote module, and returns the whole tree.
func (j *job) installModules(ctx context.Context) (*source.Tree, error) {
	if err := os.RemoveAll(j.modulesPath()); err != nil {
		return nil, err
	}
	calls := remoteCalls(j.Tree)
	if len(calls) == 0 {
		return j.Tree, j.writeManifest(nil)
	}

	// Whether variables bear on the result shows only once the modules that are called have been read.
	key := digest(j.engineID(), j.cli.digest, j.envWithPrefix("GIT_"), calls)
	literal, computed := j.cache.path(modulesDir, key), j.cache.path(modulesDir, digest(key, j.variableInputs()))
	restore := func() bool { return j.restoreModules(literal) || j.restoreModules(computed) }

	unlock, err := j.cache.share(ctx, key)
	if err != nil {
		return nil, err
	}
	restored := restore()
	unlock()
	if restored {
		return j.loadTree()
	}

	if unlock, err = j.cache.exclude(ctx, key); err != nil {
		return nil, err
	}
	defer unlock()
	if restore() { // whoever held the lock had the same calls
		return j.loadTree()
	}
	return j.fetchModules(ctx, literal, computed)
}

// variableInputs returns a digest of all that a computed module source may depend on.
func (j *job) variableInputs() string {
	vars, _ := os.ReadFile(j.Terraform.VarFile)
	texts := []string{string(vars)}
	for m := range j.Tree.Modules() {
		for _, f := range m.Files {
			texts = append(texts, f.Name, string(f.Bytes))
		}
	}
	return digest(texts, j.envWithPrefix("TF_VAR_"))
}

func (j *job) envWithPrefix(prefix string) map[string]string {
	env := maps.Clone(j.Terraform.Env)
	maps.DeleteFunc(env, func(name, _ string) bool { return !strings.HasPrefix(name, prefix) })
	return env
}

// restoreModules copies cached modules into the directory, if the entry is current and intact.
func (j *job) restoreModules(entry string) bool {
	var record modulesRecord
	files := filepath.Join(entry, filesDir)
	if readJSON(filepath.Join(entry, recordFile), &record) != nil || !j.cache.current(record.Made, record.Pinned) || record.Stamp != stamp(files) {
		return false
	}
	touch(entry)
	cached, err := source.ReadManifest(files)
	if err != nil || os.CopyFS(j.modulesPath(), os.DirFS(files)) != nil || j.writeManifest(cached) != nil {
		_ = os.RemoveAll(j.modulesPath()) // Terraform replaces whatever remains
		return false
	}
	return true
}

// fetchModules has Terraform install the modules, and keeps them in one of the two entries.
func (j *job) fetchModules(ctx context.Context, literal, computed string) (*source.Tree, error) {
	record, tf := modulesRecord{Made: time.Now(), Pinned: true}, j.Terraform
	args := []string{"get"}
	if tf.VarFile != "" && tf.TakesVarsOnShow() {
		args = append(args, "-var-file="+tf.VarFile)
	}
	if suite := j.Tree.Suite; suite != nil {
		args = append(args, "-test-directory="+suite.Dir)
	}
	if err := run(ctx, tf, args...); err != nil {
		return nil, err
	}
	fromDisk, err := j.makeModulesPrivate()
	if err != nil {
		return nil, err
	}
	tree, err := j.loadTree()
	if err != nil || fromDisk {
		return tree, err
	}

	entry := literal
	for _, c := range remoteCalls(tree) {
		if c.Computed {
			entry = computed
		}
		record.Pinned = record.Pinned && c.pinned()
	}
	files := filepath.Join(entry, filesDir)
	if err := errors.Join(os.RemoveAll(entry), os.MkdirAll(entry, 0o700), os.CopyFS(files, os.DirFS(j.modulesPath()))); err != nil {
		return nil, fmt.Errorf("cache modules: %w", err)
	}
	record.Stamp = stamp(files)
	return tree, j.cache.record(filepath.Join(entry, recordFile), record)
}

// makeModulesPrivate replaces each link that Terraform made to a module on this machine by a copy,
// and removes Git's data. It reports whether any module comes from files that may change at any time.
func (j *job) makeModulesPrivate() (fromDisk bool, err error) {
	installed, err := source.ReadManifest(j.modulesPath())
	if err != nil {
		return false, err
	}
	local := localKeys(j.Tree)
	for _, m := range installed {
		fromDisk = fromDisk || !local[m.Key] && !strings.HasPrefix(m.Dir, dataDir+"/") || strings.HasPrefix(m.Source, "file:")

		dir := filepath.Join(j.modulesPath(), m.Key)
		if _, err := os.Readlink(dir); err == nil {
			fromDisk = true
			if err := replaceByCopy(dir, filepath.Dir(j.cache.dir)); err != nil {
				return false, fmt.Errorf("copy module %s: %w", m.Key, err)
			}
		}
		if err := os.RemoveAll(filepath.Join(dir, ".git")); err != nil {
			return false, err
		}
	}
	return fromDisk, nil
}
