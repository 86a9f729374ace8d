package terragrunt

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

type extraArguments struct {
	Commands  []string
	Arguments []string
	Env       map[string]string `json:"env_vars"`
	Required  []string          `json:"required_var_files"`
	Optional  []string          `json:"optional_var_files"`
}

// A variableArgument is a -var, or else a -var-file.
type variableArgument struct {
	assignment, file string
	optional         bool
}

// harmless matches the arguments that make no difference to a sandbox.
var harmless = regexp.MustCompile(`^--?(lock|lock-timeout|parallelism|input|no-color|compact-warnings|auto-approve|out|refresh|json|concise|detailed-exitcode|backup|verbose|consolidate-\w+|deprecation|show-sensitive)$`)

// readArguments takes in the extra_arguments blocks of the commands that a sandbox runs.
func (u *Unit) readArguments(ctx context.Context, t *tool) error {
	blocks := maps.Clone(u.config.Terraform.Arguments)
	maps.DeleteFunc(blocks, func(_ string, b extraArguments) bool {
		return !slices.ContainsFunc(b.Commands, func(c string) bool { return c == "plan" || c == "apply" || c == "test" && u.view.Command == "test" })
	})
	names := slices.Sorted(maps.Keys(blocks))
	if len(names) > 1 { // the last block wins, and only the rendering in HCL keeps their order
		text, _, err := t.render(ctx, u)
		if err != nil {
			return err
		}
		position := func(name string) int { return strings.Index(text, "\n  extra_arguments "+strconv.Quote(name)+" {") }
		slices.SortStableFunc(names, func(a, b string) int { return position(a) - position(b) })
	}

	for _, name := range names {
		b := blocks[name]
		maps.Copy(u.Env, b.Env)
		for i := 0; i < len(b.Arguments); i++ {
			flag, value, joined := strings.Cut(b.Arguments[i], "=")
			if !joined && i+1 < len(b.Arguments) && !strings.HasPrefix(b.Arguments[i+1], "-") {
				i++
				value = b.Arguments[i]
			}
			switch strings.TrimLeft(flag, "-") {
			case "var":
				u.variables = append(u.variables, variableArgument{assignment: value})
			case "var-file":
				u.variables = append(u.variables, variableArgument{file: value})
			default:
				if !harmless.MatchString(flag) && slices.ContainsFunc(b.Commands, u.runs) {
					u.refuse(fmt.Sprintf("%s of extra_arguments %q", flag, name), "leave it out where "+commandVar+" is set")
				}
			}
		}
		for i, file := range slices.Concat(b.Required, b.Optional) {
			u.variables = append(u.variables, variableArgument{file: file, optional: i >= len(b.Required)})
		}
	}
	return nil
}

// Vars returns the source of the unit's variables, given the directory that [Unit.Stage] returned.
func (u *Unit) Vars(staged string) tfvars.Source {
	inputs := map[string]string{}
	for name, value := range u.config.Inputs {
		if !isNull(value) {
			inputs[name] = asText(value)
		}
	}
	var arguments []tfvars.Source
	for _, arg := range u.variables {
		if arg.file == "" {
			arguments = append(arguments, tfvars.Flag(arg.assignment))
			continue
		}
		// A relative path starts in the working directory, where the unit's own files lie over the module's.
		path := u.view.onDisk(u.within(arg.file))
		if other := filepath.Join(staged, arg.file); !exists(path) && !filepath.IsAbs(arg.file) && exists(other) {
			path = other
		}
		if !arg.optional || exists(path) {
			arguments = append(arguments, tfvars.File(path))
		}
	}
	return vars.UnitSource(u.file, inputs, arguments)
}

// asText returns an input as Terragrunt puts it in the environment: a string as it is, and all else as JSON that is read as HCL.
func asText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return strings.NewReplacer("$${", "$${", "${", "$${").Replace(string(value))
}

func isNull(value json.RawMessage) bool { return bytes.Equal(value, []byte("null")) }

// writeNulls sets the inputs that are null, which the environment cannot carry, in the file that Terragrunt would.
func (u *Unit) writeNulls(dir string) error {
	nulls := maps.Clone(u.config.Inputs)
	maps.DeleteFunc(nulls, func(_ string, value json.RawMessage) bool { return !isNull(value) })
	if len(nulls) == 0 {
		return nil
	}
	text, err := json.Marshal(nulls)
	if err != nil {
		return fmt.Errorf("write null inputs: %w", err)
	}
	return os.WriteFile(filepath.Join(dir, ".terragrunt-null-vars.auto.tfvars.json"), text, 0o600)
}
