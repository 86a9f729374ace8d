package sandbox

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/git"
)

// redirections would lead a sandbox to another state, or to providers that it does not know of.
var redirections = []string{"TF_DATA_DIR", "TF_ENCRYPTION", "TF_REATTACH_PROVIDERS"}

// Env returns the whole environment of a sandbox. It drops the redirections that were inherited, and refuses those in more.
func Env(more map[string]string) (map[string]string, error) {
	env := engine.BaseEnv(more)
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
	return env, engine.RefuseCLIArgs(more)
}

var workspaceName = regexp.MustCompile(`^[\w~$&+=@-][\w~$&+=@.-]*$`)

// Workspace returns the one that is asked for, by name or by the environment, or "" for the default one.
// The one selected in the checkout does not count, since that is where real objects are.
func Workspace(asked string, env map[string]string) (string, error) {
	name := cmp.Or(asked, engine.Overlay(env)["TF_WORKSPACE"], "default")
	if !workspaceName.MatchString(name) {
		return "", fmt.Errorf("%q cannot be the name of a workspace", name)
	}
	if name == "default" {
		return "", nil
	}
	return name, nil
}
