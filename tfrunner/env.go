package tfrunner

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/git"
)

// overlay returns this process's environment with more laid over it.
func overlay(more map[string]string) map[string]string {
	env := engine.ProcessEnv()
	maps.Copy(env, more)
	return env
}

// maxEnvValue is about the most that Linux lets one environment variable hold.
const maxEnvValue = 127 << 10

// baseEnv returns the environment that every command starts from. Arguments are tfrunner's to choose.
// TF_VAR_ stays for the module's scripts to read; Terraform ranks it below the file of resolved variables.
func baseEnv(more map[string]string) map[string]string {
	env := overlay(more)
	dropPrefix(env, "TF_CLI_ARGS")
	maps.DeleteFunc(env, func(name, value string) bool { return strings.HasPrefix(name, "TF_VAR_") && len(value) > maxEnvValue })
	env["TF_IN_AUTOMATION"], env["CHECKPOINT_DISABLE"] = "1", "1"
	return env
}

func dropPrefix(env map[string]string, prefix string) {
	maps.DeleteFunc(env, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
}

// redirections would lead a sandbox to another state, or to providers that it does not know of.
var redirections = []string{"TF_DATA_DIR", "TF_ENCRYPTION", "TF_REATTACH_PROVIDERS"}

// sandboxEnv drops the redirections that were inherited, and refuses those that were asked for.
func sandboxEnv(more map[string]string) (map[string]string, error) {
	env := baseEnv(more)
	for _, name := range redirections {
		if more[name] != "" {
			return nil, fmt.Errorf("cannot set %s: a sandbox keeps its own state and providers", name)
		}
		delete(env, name)
	}
	for _, name := range git.Redirections {
		delete(env, name)
	}
	delete(env, "TF_WORKSPACE") // the sandbox selects its own
	return env, refuseCLIArgs(more)
}

// refuseCLIArgs fails if env adds arguments to tfrunner's commands that could change what they do.
func refuseCLIArgs(env map[string]string) (err error) {
	harmless := []string{"-no-color", "-input=false", "-compact-warnings", "-auto-approve"}
	for _, suffix := range []string{"", "_init", "_plan", "_apply", "_destroy", "_show", "_state_pull"} {
		name := "TF_CLI_ARGS" + suffix
		if slices.ContainsFunc(strings.Fields(env[name]), func(arg string) bool { return !slices.Contains(harmless, arg) }) {
			err = errors.Join(err, fmt.Errorf("%s is set, and would change a run behind its checks; unset it, and give tfrunner its own options", name))
		}
	}
	return err
}

var (
	credentialName = regexp.MustCompile(`(?i)secret|passw|token|credentials$|(access|api|private|encryption|customer)_?key$`)
	notItself      = regexp.MustCompile(`(?i)_(file|files|path|dir|url|uri|name|id)$`)
	password       = regexp.MustCompile(`://[^/:@\s]*:([^@\s]+)@|\bpassword=([^&\s]+)`)
)

// credentials returns the values among settings that look like secrets, which nothing else marks as such.
// Short ones are left out: a dummy key such as "test" would mask ordinary words.
func credentials(settings map[string]string) []string {
	var found []string
	for name, value := range settings {
		if credentialName.MatchString(name) && !notItself.MatchString(name) && !strings.HasPrefix(name, "TF_VAR_") {
			found = append(found, value)
		} else if match := password.FindStringSubmatch(value); match != nil {
			found = append(found, match[1]+match[2])
		}
	}
	return slices.DeleteFunc(found, func(secret string) bool { return len(secret) < 8 })
}
