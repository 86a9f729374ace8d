package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

// goName matches a name of the library's API in one of its messages.
var goName = regexp.MustCompile(`\b(Config|[A-Z]\w*Options|Runner|tfrunner|tfplan|tfvars|expect)\.[A-Z]\w*`)

// hints says what stands on the command line for each Go name that the library's messages give as advice.
// What begins with a dash is a flag.
var hints = map[string]string{
	"Config.AllowDeployed":     "-allow-deployed",
	"Config.AllowImports":      "-allow-imports",
	"Config.CloseTimeout":      "-cleanup-timeout",
	"Config.Include":           "-include",
	"Config.Mocks":             "-mock",
	"Config.SameAccount":       "-same-account",
	"Config.Suite":             "-test-directory",
	"Config.Workspace":         "-workspace",
	"SweepOptions.Providers":   "the providers that it had",
	"SweepOptions.SameAccount": "-same-account",
}

// unsetVariable is how the library ends its message about a required variable that has no value.
const unsetVariable = "it has no default, and nothing sets it"

// inFlags rewrites a message of the library's for a user of cmd.
func inFlags(cmd *cli.Command, text string) string {
	text = strings.ReplaceAll(text, unsetVariable, "it has no default; set it with -var or -var-file")
	return goName.ReplaceAllStringFunc(text, func(name string) string {
		hint, known := hints[name]
		if !known {
			return name // it is the user's own text
		}
		if !strings.HasPrefix(hint, "-") || slices.Contains(flagNames(cmd), hint) {
			return hint
		}
		if other := commandWith(cmd.Root(), hint); other != nil {
			return fmt.Sprintf("%q", other.FullName()+" "+hint)
		}
		return hint
	})
}

// commandWith returns the first command that has a flag, or nil.
func commandWith(app *cli.Command, flag string) *cli.Command {
	for _, cmd := range app.Commands {
		if slices.Contains(flagNames(cmd), flag) {
			return cmd
		}
	}
	return nil
}

// withFlagHints returns err itself, unless its message needs [inFlags].
func withFlagHints(cmd *cli.Command, err error) error {
	if err == nil {
		return nil
	}
	if text := inFlags(cmd, err.Error()); text != err.Error() {
		return rewordedError{text, err}
	}
	return err
}

type rewordedError struct {
	text  string
	cause error
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.cause }
