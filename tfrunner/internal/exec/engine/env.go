package engine

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// Overlay returns this process's environment with more laid over it.
func Overlay(more map[string]string) map[string]string {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			env[name] = value
		}
	}
	maps.Copy(env, more)
	return env
}

// maxEnvValue is about the most that Linux lets one environment variable hold.
const maxEnvValue = 127 << 10

// BaseEnv is [Overlay] for the environment that every command starts from. Arguments are tfrunner's to choose.
// TF_VAR_ stays for the module's scripts to read; Terraform ranks it below the file of resolved variables.
func BaseEnv(more map[string]string) map[string]string {
	env := Overlay(more)
	maps.DeleteFunc(env, func(name, value string) bool {
		return strings.HasPrefix(name, "TF_CLI_ARGS") || strings.HasPrefix(name, "TF_VAR_") && len(value) > maxEnvValue
	})
	env["TF_IN_AUTOMATION"], env["CHECKPOINT_DISABLE"] = "1", "1"
	return env
}

// RefuseCLIArgs fails if env adds arguments to tfrunner's commands that could change what they do.
func RefuseCLIArgs(env map[string]string) (err error) {
	harmless := []string{"-no-color", "-input=false", "-compact-warnings", "-auto-approve"}
	for _, suffix := range []string{"", "_init", "_plan", "_apply", "_destroy", "_show", "_state_pull"} {
		name := "TF_CLI_ARGS" + suffix
		if slices.ContainsFunc(strings.Fields(env[name]), func(arg string) bool { return !slices.Contains(harmless, arg) }) {
			err = errors.Join(err, fmt.Errorf("%s is set, and would change a run behind its checks; unset it, and give tfrunner its own options", name))
		}
	}
	return err
}
