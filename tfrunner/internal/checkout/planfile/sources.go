package planfile

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// This file finds where a plan was made, when one -dir cannot name the directory of each.

// homesOf returns the directories that a plan's path suggests, the likeliest first. Terragrunt's --out-dir
// repeats the layout of its units, so the end of the path may name one below top.
func homesOf(path, top string) (dirs []string) {
	if path == "-" {
		return nil
	}
	steps := strings.Split(filepath.Dir(path), string(filepath.Separator))
	dirs = workingDirs(filepath.Dir(path))
	for i := range steps {
		dirs = append(dirs, workingDirs(filepath.Join(top, filepath.Join(steps[i:]...)))...)
	}
	return dirs
}

// workingDirs returns where Terraform runs for a directory: the copy that Terragrunt made last, and the directory itself.
func workingDirs(dir string) (dirs []string) {
	var newest time.Time
	if cache := filepath.Join(dir, ".terragrunt-cache"); terragrunt.IsUnit(dir) {
		_ = filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error { // what cannot be read is no candidate
			if err != nil || !entry.IsDir() {
				return err
			}
			manifest, err := os.Stat(filepath.Join(path, ".terragrunt-module-manifest"))
			if err != nil || !terragrunt.IsUnit(path) {
				return nil //nolint:nilerr // the copy may be further down
			}
			if manifest.ModTime().After(newest) {
				dirs, newest = []string{path}, manifest.ModTime()
			}
			return fs.SkipDir
		})
	}
	return slices.DeleteFunc(append(dirs, dir), func(dir string) bool { return !holdsModule(dir) })
}

// sourcesOf returns the directory whose sources were planned, or "". Where the plan's path does not tell,
// it tries every module below top, if that is given. Those that fit must then say the same.
func sourcesOf(data []byte, path, top string) string {
	fits := func(dir string) bool {
		plan, err := tfplan.Parse(data, tfplan.Sources(dir))
		if err == nil {
			_, err = plan.Graph()
		}
		return err == nil
	}
	homes := homesOf(path, cmp.Or(top, "."))
	if i := slices.IndexFunc(homes, fits); i >= 0 {
		return homes[i]
	} else if top == "" {
		return ""
	}
	var found string
	var text []byte
	for _, dir := range workingDirsBelow(top) {
		switch {
		case !fits(dir):
		case found == "":
			found, text = dir, logicOf(dir)
		case !bytes.Equal(text, logicOf(dir)):
			return ""
		}
	}
	return found
}

func workingDirsBelow(top string) (dirs []string) {
	roots, _ := tfrepo.Roots(filepath.Join(top, "...")) // with none, a rule says that it cannot tell
	for _, root := range roots {
		if found := workingDirs(root.Path); len(found) > 0 {
			dirs = append(dirs, found[0])
		}
	}
	return dirs
}

// logicOf returns the text of a module and its children, without the files of backends and providers that Terragrunt generates.
func logicOf(dir string) (text []byte) {
	tree, err := source.LoadTree(dir, source.Options{Tofu: true})
	if err != nil {
		return []byte(dir)
	}
	for module := range tree.Modules() {
		for _, file := range module.Files {
			if slices.ContainsFunc(file.Blocks, func(b *source.Block) bool { return b.Type != "terraform" && b.Type != "provider" }) {
				text = append(text, file.Bytes...)
			}
		}
	}
	return text
}
