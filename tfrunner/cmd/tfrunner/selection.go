package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// A selection says which test files to run.
type selection struct {
	directory string
	filter    []string
	shard     shard
}

// choose returns the files to run of those that the engine reads. If there are none, it marks the job as skipped.
func (s selection) choose(j *job, runner *tfrunner.Runner) []string {
	all := runner.TestFiles()
	matching := s.matching(j.dir, all)
	files := s.shard.pick(matching)
	forTofu, _ := source.TestFiles(runner.Dir(), s.directory, true)
	forTofu = slices.DeleteFunc(s.matching(j.dir, forTofu), func(name string) bool { return slices.Contains(all, name) })
	switch {
	case len(files) > 0 && len(forTofu) > 0:
		j.progress.printf("Passing over %s, which only OpenTofu reads.", strings.Join(forTofu, ", "))
	case len(files) > 0:
	case len(matching) > 0:
		j.skipped = "its files are in other shards"
	case len(forTofu) > 0:
		j.skipped = "only OpenTofu reads its test files; set TFRUNNER_BINARY=tofu"
	default:
		j.skipped = whyNone(all)
	}
	return files
}

// whyNone says why nothing runs in a module that has the given test files.
func whyNone(files []string) string {
	if len(files) > 0 {
		return "no file matches -filter"
	}
	return "no suite"
}

// matching returns those of a module's files that the filter names, from the module or from the working directory.
func (s selection) matching(dir string, files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		return len(s.filter) > 0 && !slices.ContainsFunc(s.filter, func(wanted string) bool {
			return filepath.Clean(wanted) == filepath.FromSlash(name) || sameFile(wanted, filepath.Join(dir, name))
		})
	})
}

// addSuites adds a job for each module and unit that args name, and for test files that no module takes for its own.
// It fails if none can have a suite. What a unit holds is known only once Terragrunt has been asked.
func (s selection) addSuites(ctx context.Context, b *batch, cfg tfrunner.Config, args []string) error {
	dirs, err := tfrepo.Suites(s.directory, args...)
	if err == nil {
		dirs, err = b.open(ctx, cfg, dirs)
	}
	if err != nil {
		return err
	}
	filesOf := map[string][]string{}
	for i, d := range dirs {
		if d.Unit || d.Skip != "" || d.Err != nil {
			continue
		}
		if filesOf[d.Path], err = source.TestFiles(d.Path, s.directory, true); err != nil {
			return err
		}
		if len(s.matching(d.Path, filesOf[d.Path])) == 0 {
			dirs[i].Skip = whyNone(filesOf[d.Path])
		}
		if len(filesOf[d.Path]) == 0 && len(s.filter) == 0 && !b.cmd.IsSet("changed") {
			if err := cover.Count(cover.In(cfg.Coverage), d.Path); err != nil {
				return fmt.Errorf("count %s in the coverage: %w", d.Path, err)
			}
		}
	}
	b.add(dirs)
	if !slices.ContainsFunc(dirs, func(d tfrepo.Dir) bool { return d.Unit }) {
		err = s.checkFilter(filesOf)
	}
	if err == nil && len(b.pending()) == 0 {
		err = s.noSuite(args, b.jobs)
	}
	return err
}

// nameOtherFiles names the test files below the one directory that was asked for, which its suite leaves out.
func (s selection) nameOtherFiles(b *batch, dir string) {
	const maxNamed = 10
	names, _ := tfrepo.OtherTestFiles(dir, s.directory) // what cannot be read has no bearing on the suite
	if len(names) == 0 || len(s.filter) > 0 {
		return
	}
	text := "Not running " + console.Count(len(names), "test file") + " in subdirectories:"
	for _, name := range names[:min(len(names), maxNamed)] {
		text += "\n  " + console.Line(name)
	}
	if len(names) > maxNamed {
		text += fmt.Sprintf("\n  and %d more", len(names)-maxNamed)
	}
	b.progress.printf("%s\nName their directory with -test-directory, or test every module with %s", text, dir+string(filepath.Separator)+"...")
}

// checkFilter fails if the filter names a file that no directory has, which the engine would pass.
func (s selection) checkFilter(filesOf map[string][]string) error {
	for _, wanted := range s.filter {
		var known []string
		found := false
		for dir, files := range filesOf {
			known = append(known, files...)
			found = found || len(selection{filter: []string{wanted}}.matching(dir, files)) > 0
		}
		if !found {
			return fmt.Errorf("-filter: no test file %q%s", wanted, suggest.Hint(wanted, slices.Compact(slices.Sorted(slices.Values(known)))))
		}
	}
	return nil
}

func (s selection) noSuite(args []string, jobs []*job) error {
	text := fmt.Sprintf("no suite to run in %s: a suite is the .tftest.hcl files in a module and its directory %q", strings.Join(args, ", "), s.directory)
	if _, pattern := fspath.CutPattern(args[0]); !pattern {
		text += fmt.Sprintf("; to search below too, name %s", filepath.Clean(args[0])+string(filepath.Separator)+"...")
	}
	for _, j := range jobs {
		if j.skipped != whyNone(nil) {
			text += "\n  " + j.dir + ": " + j.skipped
		}
	}
	return errors.New(text)
}
