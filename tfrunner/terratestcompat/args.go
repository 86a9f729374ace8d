package terratestcompat

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gruntwork-io/terratest/modules/terraform"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// arguments are the settings in a list of Terraform's command-line arguments.
type arguments struct {
	vars        []tfvars.Source // each a Flag or a File, so they can be compared
	backend     []string        // each "name=value" or a file
	parallelism int
	lockTimeout time.Duration
}

// parseArguments reads what is given to a Terraform command. A flag that a Config cannot express is an error.
func parseArguments(o *terraform.Options, command string, args []string) (arguments, error) {
	var a arguments
	flags := flag.NewFlagSet(command, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, needless := range []string{"auto-approve", "compact-warnings", "detailed-exitcode", "input", "json", "lock", "no-color"} {
		flags.Bool(needless, false, "")
	}
	flags.DurationVar(&a.lockTimeout, "lock-timeout", 0, "")
	switch command {
	case "Plan", "Apply", "Destroy":
		flags.IntVar(&a.parallelism, "parallelism", 0, "")
		flags.Func("var", "", func(text string) error { a.vars = append(a.vars, tfvars.Flag(text)); return nil })
		flags.Func("var-file", "", func(path string) error { a.vars = append(a.vars, tfvars.File(fromModule(o, path))); return nil })
		flags.BoolFunc("refresh", "", func(text string) error {
			if on, _ := strconv.ParseBool(text); !on {
				return errors.New("tfrunner always refreshes")
			}
			return nil
		})
	case "Init":
		flags.Func("backend-config", "", func(text string) error { a.backend = append(a.backend, text); return nil })
	}

	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("argument %d is no flag", len(args)-flags.NArg()+1) // its text may be a secret
	}
	if name, unknown := strings.CutPrefix(fmt.Sprint(err), "flag provided but not defined: "); unknown {
		err = fmt.Errorf("Config has no setting for %s%s", name, planOptions[name])
	}
	return a, err
}

// planOptions says what to use in place of the flags that belong to a single plan.
var planOptions = map[string]string{
	"-target":       "; pass tfrunner.Target to Runner.Plan",
	"-replace":      "; pass tfrunner.Replace to Runner.Plan",
	"-destroy":      "; pass tfrunner.DestroyAll to Runner.Plan",
	"-refresh-only": "; pass tfrunner.RefreshOnly to Runner.Plan",
}

// extraArguments merges Options.ExtraArgs, which are given for each command, into settings for all of them.
func extraArguments(o *terraform.Options, refused *refusals) (merged arguments) {
	x := o.ExtraArgs
	for _, command := range []struct {
		name string
		args []string
	}{
		{"Apply", x.Apply}, {"Plan", x.Plan}, {"Destroy", x.Destroy}, {"Init", x.Init}, {"Get", x.Get},
		{"Validate", x.Validate}, {"Output", x.Output}, {"Show", x.Show},
		{"WorkspaceNew", x.WorkspaceNew}, {"WorkspaceSelect", x.WorkspaceSelect}, {"WorkspaceDelete", x.WorkspaceDelete},
	} {
		field := "ExtraArgs." + command.name
		a, err := parseArguments(o, command.name, command.args)
		refused.add(field, err != nil, err)
		if merged.vars == nil && command.name != "Destroy" {
			merged.vars = a.vars
		}
		refused.add(field, a.vars != nil && !slices.Equal(a.vars, merged.vars),
			"its variables differ from those of ExtraArgs.Apply or Plan, and a runner has one set for all commands")
		merged.backend = append(merged.backend, a.backend...)
		merged.lockTimeout = max(merged.lockTimeout, a.lockTimeout)
		if a.parallelism > 0 && (merged.parallelism == 0 || a.parallelism < merged.parallelism) {
			merged.parallelism = a.parallelism // a limit is there for a reason, so the lowest holds
		}
	}
	return merged
}
