package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
)

// formatsByExtension gives the format of a -report file.
var formatsByExtension = map[string]report.Format{
	".txt": report.Text, ".md": report.Markdown, ".json": report.JSON, ".xml": report.JUnit,
	".html": report.HTML, ".mmd": report.Mermaid, ".dot": report.DOT, ".svg": report.SVG,
}

func formatOfFile(path string) report.Format {
	return formatsByExtension[strings.ToLower(filepath.Ext(path))]
}

// reportFlags returns the flags that a publication reads.
func reportFlags() []cli.Flag {
	formats := []report.Format{report.Text, report.Markdown, report.JSON, report.JUnit, report.HTML, report.Mermaid, report.DOT, report.SVG}
	return []cli.Flag{&cli.StringFlag{Name: "title", Usage: "head the report with `TEXT`"}, formatFlag(formats...), reportFileFlag("plan.html", formats...)}
}

// reportFileFlag returns -report, for files of the given formats.
func reportFileFlag(example string, formats ...report.Format) cli.Flag {
	extensions := slices.DeleteFunc(slices.Sorted(maps.Keys(formatsByExtension)), func(e string) bool { return !slices.Contains(formats, formatsByExtension[e]) })
	return &cli.StringSliceFlag{
		Name: "report", Usage: "also write the report to `FILE`, such as " + example + " or junit.xml; may be repeated", TakesFile: true,
		Validator: func(paths []string) error {
			if slices.ContainsFunc(paths, func(path string) bool { return !slices.Contains(formats, formatOfFile(path)) }) {
				return fmt.Errorf("the name must end in one of %s", strings.Join(extensions, ", "))
			}
			if slices.ContainsFunc(paths, terraformFile.MatchString) {
				return errors.New("it is named like one of Terraform's own files")
			}
			return nil
		},
	}
}

// A publication is the report of gated plans, on its way to stdout, to files and to GitHub Actions.
type publication struct {
	cmd    *cli.Command
	set    report.Set
	dirs   []string // the root module of each plan, where it is known
	digest string   // of the plan that was saved, if any
}

func newPublication(cmd *cli.Command, plans int) *publication {
	p := &publication{cmd: cmd, set: report.Set{Title: cmd.String("title")}, dirs: make([]string, plans)}
	for range plans {
		p.set.Reports = append(p.set.Reports, new(report.Report))
	}
	return p
}

// publish writes the report everywhere.
func (p *publication) publish() error { return errors.Join(p.print(), p.record()) }

// print writes the report to stdout.
func (p *publication) print() error { return p.set.Write(p.cmd.Root().Writer, chosenFormat(p.cmd)) }

// record writes the report everywhere but to stdout.
func (p *publication) record() error {
	return errors.Join(p.tellGitHub(), writeReports(p.cmd, p.set.Write))
}

// recordFailure gives err as the cause in every report, so that no file of an earlier run passes for this one's. It returns err.
func (p *publication) recordFailure(err error) error {
	p.digest = ""
	for _, r := range p.set.Reports {
		r.PlanErr = err
	}
	return errors.Join(err, p.record())
}

// writeReports writes each file that -report names.
func writeReports(cmd *cli.Command, write func(io.Writer, report.Format) error) (errs error) {
	for _, path := range cmd.StringSlice("report") {
		if slices.ContainsFunc(cmd.Args().Slice(), func(input string) bool { return sameFile(input, path) }) {
			errs = errors.Join(errs, fmt.Errorf("-report %s would overwrite the plan", path))
		} else if err := writeFile(path, func(w io.Writer) error { return write(w, formatOfFile(path)) }); err != nil {
			errs = errors.Join(errs, fmt.Errorf("-report: %w", err))
		}
	}
	return errs
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// verdict returns errCheckFailed if a check failed.
func (p *publication) verdict() error {
	failure := p.set.Err()
	if failure == nil {
		return nil
	}
	if chosenFormat(p.cmd) != report.Text { // the report has gone to a file or a program, and the log must still say why
		for _, line := range console.Excerpt(failure.Error()) {
			fmt.Fprintln(p.cmd.Root().ErrWriter, "│", line)
		}
	}
	return errCheckFailed
}

// writeFile writes a report to a file, and makes the directories above it.
func writeFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// formatFlag returns -format, whose default is the first of the formats.
func formatFlag(formats ...report.Format) cli.Flag {
	var choices []string
	for _, format := range formats {
		choices = append(choices, string(format))
	}
	list := strings.Join(choices, ", ")
	return &cli.StringFlag{
		Name:  "format",
		Usage: "write `FORMAT`: " + strings.Replace(list, ",", " (default),", 1),
		Value: choices[0],
		Validator: func(format string) error {
			if !slices.Contains(choices, format) {
				return fmt.Errorf("want one of %s", list)
			}
			return nil
		},
	}
}

func chosenFormat(cmd *cli.Command) report.Format { return report.Format(cmd.String("format")) }
