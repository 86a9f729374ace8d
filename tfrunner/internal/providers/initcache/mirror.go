package initcache

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// plainConstraint matches the constraints that package version is known to read as Terraform does. "~> 1" is not one.
var plainConstraint = regexp.MustCompile(`^\s*((>=|<)\s*\d+(\.\d+){0,2}|~>\s*\d+(\.\d+){1,2}|(=|!=|>|<=)?\s*\d+\.\d+\.\d+)\s*$`)

// surelyAllows reports whether a release meets the requirement's constraints. Where there is any doubt, it is for init to say.
func (r requirement) surelyAllows(release string) bool {
	v, err := version.NewSemver(release)
	if err != nil || v.Core().String() != release {
		return false
	}
	for _, text := range r.constraints {
		constraints, err := version.NewConstraint(text)
		unsure := slices.ContainsFunc(strings.Split(text, ","), func(part string) bool { return !plainConstraint.MatchString(part) })
		if err != nil || unsure || !constraints.Check(v) {
			return false
		}
	}
	return true
}

// findLocked returns the packages that the lock file decides on, and that the store or a mirror on disk has.
// Init would choose nothing there, and compute each checksum three times. The caller has excluded others from the addresses.
func (j *job) findLocked(requirements []requirement) map[string]selection {
	found := map[string]selection{}
	var mu sync.Mutex
	var group sync.WaitGroup
	for _, r := range requirements {
		entry := r.lock[r.address]
		if len(entry.contentHashes()) == 0 || !r.surelyAllows(entry.Version) {
			continue
		}
		group.Go(func() {
			p, ok := j.cache.findAny(r.address, entry)
			if dir := j.inMirror(r.address, entry.Version); !ok && dir != "" {
				var err error
				p, err = j.cache.admit(incoming{dir: dir}, r.address, entry)
				ok = err == nil // or else init reports the fault, in its own words
			}
			mu.Lock()
			defer mu.Unlock()
			if ok {
				found[r.address] = selection{p, entry}
			}
		})
	}
	group.Wait()
	return found
}

// copyEarly starts to copy the packages that init is likely to choose from a mirror on disk, unless it has chosen there before.
func (j *job) copyEarly(requirements []requirement) earlyCopies {
	early := earlyCopies{}
	for _, r := range requirements {
		if _, err := os.Stat(r.origin); err == nil {
			continue
		}
		release := r.lock[r.address].Version
		if release == "" {
			release = j.newestInMirrors(r)
		}
		if dir := j.inMirror(r.address, release); release != "" && dir != "" {
			early[r.address] = j.cache.startCopy(dir)
		}
	}
	return early
}

// inMirror returns the directory of an unpacked package, or "".
func (j *job) inMirror(address, release string) string {
	for _, mirror := range j.cli.mirrors {
		dir := unpackedDir(fspath.From(j.Terraform.Dir, mirror), address, release)
		if _, err := os.Stat(dir); err == nil && mirror != "" {
			return dir
		}
	}
	return ""
}

func (j *job) newestInMirrors(r requirement) (release string) {
	var newest *version.Version
	for _, mirror := range j.cli.mirrors {
		entries, _ := os.ReadDir(filepath.Join(fspath.From(j.Terraform.Dir, mirror), filepath.FromSlash(r.address)))
		for _, entry := range entries {
			if v, _ := version.NewSemver(entry.Name()); r.surelyAllows(entry.Name()) && (newest == nil || v.GreaterThan(newest)) {
				newest, release = v, entry.Name()
			}
		}
	}
	return release
}
