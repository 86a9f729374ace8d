// Package setting names a setting in a message as its reader knows it: by its flag in the command, and by its Go name elsewhere.
package setting

import (
	"runtime/debug"
	"strings"
)

// The settings that messages give as advice.
var (
	AllowDeployed    = name("Config.AllowDeployed", "-allow-deployed")
	AllowImports     = name("Config.AllowImports", "-allow-imports")
	CloseTimeout     = name("Config.CloseTimeout", "-cleanup-timeout")
	Include          = name("Config.Include", "-include")
	Mocks            = name("Config.Mocks", "-mock")
	SameAccount      = name("Config.SameAccount", "-same-account")
	TestDirectory    = name("Config.Suite", "-test-directory")
	Workspace        = name("Config.Workspace", "-workspace")
	SweepProviders   = name("SweepOptions.Providers", "the providers that it had")
	SweepSameAccount = name("SweepOptions.SameAccount", "-same-account")

	// Unset is what is said of a required variable that has no value.
	Unset = name("it has no default, and nothing sets it", "it has no default; set it with -var or -var-file")
)

// inCommand holds in the command's supervisor too, which is the same program, and in its tests.
var inCommand = func() bool {
	program, ok := debug.ReadBuildInfo()
	return ok && strings.HasSuffix(strings.TrimSuffix(program.Path, ".test"), "/tfrunner/cmd/tfrunner")
}()

func name(inGo, inFlags string) string {
	if inCommand {
		return inFlags
	}
	return inGo
}
