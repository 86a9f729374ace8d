package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
)

// maxAnnotations is the number of errors that GitHub shows for one step.
const maxAnnotations = 10

func onGitHub() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// An annotation is an error that GitHub Actions shows on the run, and beside a line of the pull request.
type annotation struct {
	title, message string
	file           string // optional, as is line
	line           int
	warning        bool
}

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// String returns the workflow command. It is one line, whatever the text holds.
func (a annotation) String() string {
	properties := "title=" + escapeProperty(console.Line(a.title))
	if file := inRepository(a.file); file != "" {
		properties = fmt.Sprintf("file=%s,line=%d,%s", escapeProperty(file), max(a.line, 1), properties)
	}
	command := "::error "
	if a.warning {
		command = "::warning "
	}
	return command + properties + "::" + escapeMessage(strings.Join(console.Excerpt(a.message), "\n"))
}

// inRepository returns the path of a file within the checkout, or "" if it is not in it.
func inRepository(file string) string {
	relative, err := filepath.Rel(fspath.Real(os.Getenv("GITHUB_WORKSPACE")), fspath.Real(file))
	if file == "" || err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	return filepath.ToSlash(relative)
}

// writeAnnotations uses stderr, which the runner reads too, because stdout may be a report on its way to a file.
func writeAnnotations(cmd *cli.Command, annotations []annotation) {
	if n := len(annotations); n > maxAnnotations {
		rest := annotation{title: cmd.FullName(), message: fmt.Sprintf("and %s more; see the log", console.Number(n-maxAnnotations+1))}
		rest.warning = !slices.ContainsFunc(annotations[maxAnnotations-1:], func(a annotation) bool { return !a.warning })
		annotations = append(annotations[:maxAnnotations-1], rest)
	}
	for _, a := range annotations {
		fmt.Fprintln(cmd.Root().ErrWriter, a)
	}
}

// annotating makes a command's error an annotation, or one for each diagnostic of the module that is its first argument.
func annotating(action cli.ActionFunc) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		err := action(ctx, cmd)
		if err == nil || errors.Is(err, errCheckFailed) || !onGitHub() {
			return err
		}
		var annotations []annotation
		if failed, ok := errors.AsType[*tfrunner.Error](err); ok {
			for _, d := range failed.Diagnostics {
				if d.Severity == tfrunner.SeverityError {
					annotations = append(annotations, annotation{title: d.Summary, message: d.String(), file: fileOf(d, dirArgs(cmd)[0]), line: d.Line})
				}
			}
		}
		if annotations == nil {
			annotations = []annotation{{title: cmd.FullName(), message: err.Error()}}
		}
		writeAnnotations(cmd, annotations)
		return err
	}
}

// fileOf returns the path of a diagnostic's file: in the module, unless it is a -var-file.
func fileOf(d tfrunner.Diagnostic, dir string) string {
	if _, err := os.Stat(filepath.Join(dir, d.File)); d.File == "" || err != nil {
		return d.File
	}
	return filepath.Join(dir, d.File)
}

// tellGitHub annotates the failed checks, and gives the job its summary and the step its output.
func (p *publication) tellGitHub() error {
	if !onGitHub() {
		return nil
	}
	writeAnnotations(p.cmd, p.annotations())
	var summary strings.Builder
	if err := p.set.Write(&summary, report.Markdown); err != nil {
		return err
	}
	if p.digest == "" {
		return appendToGitHub("GITHUB_STEP_SUMMARY", summary.String())
	}
	fmt.Fprintf(&summary, "\nDigest: `%s`\n", p.digest)
	return errors.Join(appendToGitHub("GITHUB_STEP_SUMMARY", summary.String()), appendToGitHub("GITHUB_OUTPUT", "digest="+p.digest))
}

// appendToGitHub adds lines to the file that a variable names, unless the user has sent stdout there already.
func appendToGitHub(variable, text string) error {
	path := os.Getenv(variable)
	if path == "" || !onGitHub() {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	info, _ := file.Stat()
	if stdout, _ := os.Stdout.Stat(); !os.SameFile(info, stdout) {
		_, err = fmt.Fprintln(file, text)
	}
	return errors.Join(err, file.Close())
}
