package main

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

// goOnly holds a part of each message that only a caller in Go can cause.
var goOnly = []string{
	"cannot use Config.%s", "in Config is negative", "use Config.Needs", "no module is named", " FS", "a Suite", "expect.That", "expect.Resources",
}

// otherFlags are those that no command lists: the hidden one for help, and Terraform's, which messages name as such.
var otherFlags = []string{"-help", "-target", "-refresh", "-refresh-only"}

// messages returns the strings of several words in the packages that the command is built from, by their place.
func messages(t *testing.T) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if slices.Contains([]string{"tftest", "terratestcompat", "testdata"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		file := token.NewFileSet().AddFile(path, -1, len(text))
		var s scanner.Scanner
		s.Init(file, text, nil, 0)
		for at, kind, literal := s.Scan(); kind != token.EOF; at, kind, literal = s.Scan() {
			if message, _ := strconv.Unquote(literal); kind == token.STRING && strings.Contains(message, " ") {
				found[file.Position(at).String()] = message
			}
		}
		return err
	}))
	return found
}

func TestAdviceNamesFlagsThatExist(t *testing.T) {
	t.Parallel()
	app := newApp()
	hasFlag := func(name string) bool {
		return slices.ContainsFunc(app.Commands, func(cmd *cli.Command) bool { return slices.Contains(flagNames(cmd), name) })
	}
	for _, name := range []string{
		setting.AllowDeployed, setting.AllowImports, setting.CloseTimeout, setting.Include, setting.Mocks,
		setting.SameAccount, setting.TestDirectory, setting.Workspace, setting.SweepSameAccount,
	} {
		assert.True(t, hasFlag(name), "no command has the flag %s", name)
	}

	goName := regexp.MustCompile(`\b(Config|[A-Z]\w*Options|Runner|tfrunner|tfplan|tfvars|expect)\.[A-Z]\w*`)
	names := []string{"Config", "PlanOption"}
	for field := range reflect.TypeFor[tfrunner.Config]().Fields() {
		if field.IsExported() {
			names = append(names, field.Name)
		}
	}
	field := regexp.MustCompile(`[a-z,;] (` + strings.Join(names, "|") + `)\b`)
	flag := regexp.MustCompile(`[a-z,;] ["(]?(-[a-z][a-z-]+)`)
	for place, message := range messages(t) {
		if slices.ContainsFunc(goOnly, func(part string) bool { return strings.Contains(message, part) }) {
			continue
		}
		assert.Empty(t, goName.FindString(message)+field.FindString(message), "%s: take the name from package setting, or the message to goOnly", place)
		for _, match := range flag.FindAllStringSubmatch(message, -1) {
			assert.True(t, hasFlag(match[1]) || slices.Contains(otherFlags, match[1]), "%s: no command has the flag %s", place, match[1])
		}
	}
}
