package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// writeFindings prints what matters least first, so that the failures end the output.
func writeFindings(out io.Writer, cmd *cli.Command, result *tfexplore.Result, sources []tfvars.Source) error {
	var text strings.Builder
	paint := console.PainterFor(out)
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&text, "%s\n  %s\n\n", paint.Paint(console.Bold, heading), strings.ReplaceAll(console.Lines(strings.Join(lines, "\n")), "\n", "\n  "))
		}
	}
	var noises, advice, gone []string
	for _, n := range result.Noises {
		noises = append(noises, console.Cut(console.Line(fmt.Sprintf("%s:%d: %s", n.File, n.Line, n.Summary)), 140)+" ("+console.Count(n.Cases, "case")+")")
	}
	for _, f := range result.Advice {
		advice = append(advice, f.String())
	}
	for _, entry := range result.Gone {
		gone = append(gone, entry.ID)
	}
	section("Noise: these failed only over values that were made up", noises)
	section("Advice, which fails nothing: a validation could reject these inputs before a provider does", advice)
	section("Gone: these findings of the baseline no longer occur", gone)
	if result.Untried != "" {
		section("Unknown and sensitive inputs that were not tried", []string{result.Untried})
	}
	for _, finding := range result.Findings {
		heading, body, _ := strings.Cut(finding.String(), "\n")
		repeat, err := repeatCommand(cmd, sources, finding)
		if err != nil {
			repeat = fmt.Sprintf("(the file for it could not be written: %v)", err)
		}
		fmt.Fprintf(&text, "%s %s\n%s\n  To repeat it, run:\n    %s\n\n", paint.Paint(console.Red, "FAIL"), paint.Paint(console.Bold, heading), body, console.Line(repeat))
	}
	fmt.Fprintln(&text, result)
	_, err := io.WriteString(out, text.String())
	return err
}

// repeatCommand writes the file that repeats a finding, and returns the command that plans with it.
// The command leaves out the value of a -var that holds a secret.
func repeatCommand(cmd *cli.Command, sources []tfvars.Source, f tfexplore.Finding) (string, error) {
	dir := cmd.Args().First()
	findings, err := home.Dir("findings")
	if err != nil {
		return "", err
	}
	absolute, _ := filepath.Abs(dir)
	file := filepath.Join(findings, fmt.Sprintf("%.6x", sha256.Sum256([]byte(absolute+"\n"+f.ID)))) // which the next run replaces

	words := []string{"tfrunner", "run", shellWord(dir), "-plan-only"}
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
	if f.Argument != "" {
		words[2], err = shellWord(file), f.WriteCaller(file, dir)
	} else if len(f.Vars) > 0 {
		words, err = append(words, "-var-file", shellWord(file+".tfvars")), os.WriteFile(file+".tfvars", []byte(f.VarFile()), 0o600)
	}
	return strings.Join(words, " "), err
}

var plainWord = regexp.MustCompile(`^[\w./=:,@+-]+$`)

// shellWord quotes text for a POSIX shell, if it needs that.
func shellWord(text string) string {
	return cmp.Or(plainWord.FindString(text), "'"+strings.ReplaceAll(text, "'", `'\''`)+"'")
}
