package terragrunt

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

var configuration = regexp.MustCompile(`\.(tf|tofu)(\.json)?$`)

// redirect gives the unit the source that TG_SOURCE or TG_SOURCE_MAP puts in the place of its own.
func (u *Unit) redirect() {
	own := &u.config.Terraform.Source
	if to := u.options.getenv("TG_SOURCE"); to != "" {
		// For one unit it is the module. For `run --all` it is the repository that has each unit's.
		files, _ := os.ReadDir(u.within(to))
		isModule := slices.ContainsFunc(files, func(f os.DirEntry) bool { return configuration.MatchString(f.Name()) })
		if u.view.OneUnit && (isModule || !exists(u.within(to))) {
			*own = to
		} else if *own != "" {
			*own = withModuleOf(to, *own)
		}
		return
	}
	for _, entry := range slices.Backward(strings.Split(u.options.getenv("TG_SOURCE_MAP"), ",")) { // the last one wins
		if from, to, valid := strings.Cut(entry, "="); valid && strings.TrimSpace(from) == repository(*own) {
			*own = withModuleOf(strings.TrimSpace(to), *own)
			return
		}
	}
}

// repository returns a source without its subdirectory and its query.
func repository(from string) string {
	whole, _, _ := strings.Cut(from, "?")
	return strings.TrimSuffix(whole, "//"+subdirectory(from))
}

// withModuleOf returns the source in another repository of the module that from names: its subdirectory, or else its repository's name.
func withModuleOf(other, from string) string {
	name, _, _ := strings.Cut(path.Base(repository(from)), ".")
	other, query, hasQuery := strings.Cut(other, "?")
	joined := strings.TrimRight(other, `/\`) + "//" + strings.TrimLeft(cmp.Or(subdirectory(from), name), "/")
	if hasQuery {
		return joined + "?" + query
	}
	return joined
}
