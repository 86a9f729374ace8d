//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// tutorialBlock matches a fenced block, and the file that the sentence before it ends with, if any.
var tutorialBlock = regexp.MustCompile("(?s)(?:`([^`\n]+)`:\n\n)?```(\\w+)\n(.*?)```")

// TestTutorial follows docs/tutorial.md: it saves each file, makes each edit, and runs each command against moto.
func TestTutorial(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.8")
	env := append(os.Environ(), "TFRUNNER_BINARY="+testenv.Engine(t).Path)
	for name, value := range testenv.StartMoto(t).Env() {
		env = append(env, name+"="+value)
	}
	page, err := os.ReadFile("../../../docs/tutorial.md")
	require.NoError(t, err)

	dir, commands := t.TempDir(), 0
	for _, block := range tutorialBlock.FindAllStringSubmatch(string(page), -1) {
		switch file, language, text := block[1], block[2], block[3]; language {
		case "hcl":
			testenv.Write(t, dir, map[string]string{file: text})
		case "diff":
			before, after, _ := strings.Cut(strings.TrimSpace(text[1:]), "\n+")
			replaceInFile(t, filepath.Join(dir, file), before, strings.TrimSpace(after))
		case "console":
			for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
				command, output, _ := strings.Cut(step, "\n")
				runAsShown(t, dir, env, command, output)
				commands++
			}
		default:
			t.Fatalf("cannot follow a block of %s", language)
		}
	}
	require.NotZero(t, commands)
}

func replaceInFile(t *testing.T, path, before, after string) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(text), before)
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), before, after, 1)), 0o600))
}

// runAsShown runs a command in a shell, and requires the output shown, in which a line of three dots stands for any lines.
func runAsShown(t *testing.T, dir string, env []string, command, shown string) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
	stdout, _ := cmd.Output() // the exit status is checked next
	status := 0
	if strings.HasSuffix(command, "# exits with 1") {
		status = 1
	}
	require.Equal(t, status, cmd.ProcessState.ExitCode(), "%s\n%s%s", command, stdout, &stderr)
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(shown)+"\n"), `\.\.\.`+"\n", `(?:.*\n)*`)
	require.Regexp(t, "^"+pattern+"$", string(stdout), command)
}
