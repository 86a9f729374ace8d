package terragrunt

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file has what Terragrunt would do and a sandbox does not.

type hook struct {
	Commands, Execute []string
	If                *bool
}

// noHooks is the variable by which the caller accepts that no hook runs. Later versions of Terragrunt have it too.
const noHooks = "TG_NO_HOOKS"

// onlyReports matches a command that is sure to change nothing: it prints, or it lints.
var onlyReports = regexp.MustCompile(`^((ba)?sh -c )?(echo|true|tflint)( [^;&|<>(` + "`" + `\n]*)?$`)

// passOver warns of something that changes no plan, or that only makes Terragrunt forgive more than a sandbox does.
func (u *Unit) passOver(format string, args ...any) {
	u.Warnings = append(u.Warnings, "Not carried out: "+fmt.Sprintf(format, args...))
}

// refuse is passOver for something that may change what is planned.
func (u *Unit) refuse(what, remedy string) {
	u.passOver("%s", what)
	u.Unplannable = errors.Join(u.Unplannable, fmt.Errorf("%s is not carried out, and may change what Terragrunt would plan for %s; %s", what, u.Dir, remedy))
}

// runs reports whether a sandbox stands for one of Terraform's commands.
func (u *Unit) runs(command string) bool {
	return command == u.view.Command || command == "plan" && u.view.Command == "apply"
}

// prepares reports whether Terragrunt runs a command, or a step of its own, on the way to a plan.
func prepares(command string) bool {
	return command == "init" || command == "init-from-module" || command == "terragrunt-read-config"
}

// checkTheRest names what is set for the unit and has no effect here.
func (u *Unit) checkTheRest() {
	c := u.config
	accepted, _ := strconv.ParseBool(u.options.getenv(noHooks))
	hooks := map[string]map[string]hook{"before_hook": c.Terraform.Before, "after_hook": c.Terraform.After, "error_hook": c.Terraform.OnError}
	for _, kind := range slices.Sorted(maps.Keys(hooks)) {
		for _, name := range slices.Sorted(maps.Keys(hooks[kind])) {
			h := hooks[kind][name]
			comesFirst := kind != "error_hook" && slices.ContainsFunc(h.Commands, prepares) || kind == "before_hook" && slices.ContainsFunc(h.Commands, u.runs)
			line := strings.Join(h.Execute, " ")
			if accepted || !comesFirst || h.If != nil && !*h.If || onlyReports.MatchString(line) && !strings.Contains(line, "--fix") {
				u.passOver("%s %q", kind, name)
			} else {
				u.refuse(fmt.Sprintf("%s %q", kind, name), "if it changes nothing, or you have done its work, set "+noHooks+"=true")
			}
		}
	}
	if c.Engine != nil {
		u.refuse("the engine block", "test the unit's module by itself")
	}
	if c.Errors != nil {
		u.passOver("the errors block")
	}
	if c.Exclude.If {
		u.passOver("the exclude block")
	}
}
