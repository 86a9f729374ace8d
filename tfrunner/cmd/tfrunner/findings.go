package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// writeFindings prints what matters least first, so that the failures end the output.
func writeFindings(out io.Writer, cmd *cli.Command, result *tfexplore.Result) error {
	var text strings.Builder
	paint := console.PainterFor(out)
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&text, "%s\n  %s\n\n", paint.Paint(console.Bold, heading), strings.ReplaceAll(console.Lines(strings.Join(lines, "\n")), "\n", "\n  "))
		}
	}
	var noises, advice, gone []string
	base := tfexplore.Finding{Vars: result.Base}.VarFile()
	for _, n := range result.Noises {
		noises = append(noises, console.Cut(console.Line(fmt.Sprintf("%s:%d: %s", n.File, n.Line, n.Summary)), 140)+" ("+console.Count(n.Cases, "case")+")")
	}
	for _, f := range result.Advice {
		advice = append(advice, f.String())
	}
	for _, entry := range result.Gone {
		gone = append(gone, entry.ID)
	}
	section("Required variables had no value, so the base was given these", slices.Collect(strings.FieldsFuncSeq(base, func(r rune) bool { return r == '\n' })))
	section("Noise: these failed only over values that were made up", noises)
	section("Advice, which fails nothing: a validation could reject these inputs with a clearer message", advice)
	section("Gone: these findings of the baseline no longer occur", gone)
	if result.Untried != "" {
		section("Unknown and sensitive inputs that were not tried", []string{result.Untried})
	}
	files, unmade := freshRepeatDir(dirArgs(cmd)[0])
	for i, finding := range result.Findings {
		heading, body, _ := strings.Cut(finding.String(), "\n")
		repeat, err := "", unmade
		if err == nil {
			repeat, err = repeatCommand(cmd, result.Base, finding, filepath.Join(files, strconv.Itoa(i+1)))
		}
		if err != nil {
			repeat = fmt.Sprintf("(the file for it could not be written: %v)", err)
		}
		fmt.Fprintf(&text, "%s %s\n%s\n  To repeat it, run:\n    %s\n\n", paint.Paint(console.Red, "FAIL"), paint.Paint(console.Bold, heading), body, console.Line(repeat))
	}
	fmt.Fprintln(&text, result)
	_, err := io.WriteString(out, text.String())
	return err
}

// freshRepeatDir returns the directory for the files that repeat a module's findings. It removes those of the module's
// last run, and those of any run that is over a week old.
func freshRepeatDir(module string) (string, error) {
	findings, err := home.Dir("findings")
	if err != nil {
		return "", err
	}
	own := fmt.Sprintf("%.6x", sha256.Sum256([]byte(fspath.Real(module))))
	entries, err := os.ReadDir(findings)
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && (entry.Name() == own || time.Since(info.ModTime()) > 7*24*time.Hour) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(findings, entry.Name())))
		}
	}
	return filepath.Join(findings, own), err
}

// repeatCommand writes what repeats a finding under the name file, and returns the command that plans with it.
// The command leaves out the value of a -var that holds a secret.
func repeatCommand(cmd *cli.Command, base tfvars.Values, f tfexplore.Finding, file string) (string, error) {
	dir, sources := dirArgs(cmd)[0], varSources(cmd)
	err := os.MkdirAll(filepath.Dir(file), 0o700)
	if err != nil {
		return "", err
	}
	words := []string{"tfrunner", "run", shellWord(dir), "-plan-only"}
	if !slices.Contains(cmd.StringSlice("mock"), tfrunner.AllProviders) {
		words = append(words, "-mock", tfrunner.AllProviders)
	}
	for _, flag := range append(mockFlags(), rulesFlag(), includeFlag()) {
		for _, value := range cmd.StringSlice(flag.Names()[0]) {
			words = append(words, "-"+flag.Names()[0], shellWord(value))
		}
	}
	set, _ := tfvars.Resolve(tfvars.Module{Dir: dir}, sources...) // what it cannot resolve is left out too
	for _, s := range sources {
		switch s := s.(type) {
		case tfvars.File:
			words = append(words, "-var-file", shellWord(string(s)))
		case tfvars.Flag:
			name, _, _ := strings.Cut(string(s), "=")
			v, known := set.Variable(name)
			if !known || v.Sensitive || v.Ephemeral || strings.Contains(v.Value.String(), redact.Mark) {
				s = tfvars.Flag(name + "=" + redact.Mark)
			}
			if f.Argument == "" || v.Sensitive || v.Ephemeral { // a caller has the others written in it
				words = append(words, "-var", shellWord(string(s)))
			}
		}
	}
	values := tfvars.Values{}
	maps.Copy(values, base)
	maps.Copy(values, f.Vars)
	if f.Argument != "" {
		words[2], err = shellWord(file), f.WriteCaller(file, dir)
		for _, name := range slices.Sorted(maps.Keys(base)) {
			if base[name] == redact.Mark { // a caller takes secrets as variables
				words = append(words, "-var", shellWord(name+"="+redact.Mark))
			}
		}
	} else if f.Vars = values; len(values) > 0 {
		words, err = append(words, "-var-file", shellWord(file+".tfvars")), os.WriteFile(file+".tfvars", []byte(f.VarFile()), 0o600)
	}
	return strings.Join(words, " "), err
}

var plainWord = regexp.MustCompile(`^[\w./=:,@+-]+$`)

// shellWord quotes text for a POSIX shell, if it needs that.
func shellWord(text string) string {
	return cmp.Or(plainWord.FindString(text), engine.Quote(text))
}
