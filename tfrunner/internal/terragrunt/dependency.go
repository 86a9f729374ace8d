package terragrunt

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

// dependency is a dependency block, as rendered.
type dependency struct {
	Path     string `json:"config_path"`
	Enabled  *bool
	Skip     bool
	Mocks    map[string]json.RawMessage `json:"mock_outputs"`
	MocksFor []string                   `json:"mock_outputs_allowed_terraform_commands"`

	unit string // the directory of the unit whose sandbox gave its outputs, if one did
}

// standIn is a unit that has the outputs of another in a local state. The name of its generated file tells [wrap] which.
const standIn = `remote_state {
  backend  = "local"
  generate = { path = "%s.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/terraform.tfstate" }
}
`

// hand writes a stand-in for each unit that has a sandbox, and returns the units by their stand-ins' directories.
func (t *tool) hand(applied map[string]Applied) (units map[string]string, err error) {
	units, standIns := map[string]string{}, map[string]string{}
	for dir, state := range applied {
		name := fmt.Sprint("handed-", len(units))
		place := filepath.Join(t.scratch, name)
		units[place], standIns[filepath.ToSlash(t.view.Path(dir))] = dir, place
		outputs := map[string]statefile.Output{}
		maps.Copy(outputs, state.Outputs)
		text, invalid := json.Marshal(outputs)
		err = errors.Join(err, invalid,
			atomicfile.Write(filepath.Join(place, unitFile), fmt.Appendf(nil, standIn, name)),
			atomicfile.Write(filepath.Join(place, "terraform.tfstate"), fmt.Appendf(nil, `{"version": 4, "serial": 1, "lineage": "handed", "outputs": %s}`, text)),
			os.WriteFile(place+".tf.outputs", text, 0o600))
	}
	text, invalid := json.Marshal(standIns)
	t.env[handedVar] = string(text)
	return units, errors.Join(err, invalid)
}

var fellBack = regexp.MustCompile(`^(?:Config (.+) is a dependency of .* has no outputs|Failed to read outputs from (.+) referenced in )`)

// checkDependencies finds the mock outputs that render has taken, as it does whatever they are meant for.
// Handed holds the units that have a sandbox, by their stand-ins. It returns the warnings that still apply.
func (u *Unit) checkDependencies(warnings []string, handed map[string]string) (left []string, err error) {
	mocked, unread := map[string]bool{}, map[string]bool{}
	for _, warning := range warnings {
		var dir string
		if match := fellBack.FindStringSubmatch(warning); match != nil {
			dir = unitDir(u.within(match[1] + match[2]))
			unread[dir] = unread[dir] || match[2] != ""
		}
		if mocked[dir] = true; handed[dir] == "" {
			left = append(left, warning)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(u.config.Dependency)) {
		d := u.config.Dependency[name]
		dir := unitDir(u.within(d.Path))
		d.unit = handed[dir]
		u.config.Dependency[name] = d
		isThat := func(applied string) bool { return sameFile(u.view.onDisk(applied), dir) }
		switch {
		case d.Enabled != nil && !*d.Enabled:
		case d.Skip && handed[dir] != "":
		case handed[dir] != "" && mocked[dir] && (d.Mocks == nil || len(d.Mocks) > 0):
			return nil, fmt.Errorf("dependency %q has no outputs, although %s is applied; if none is needed, set skip_outputs", name, handed[dir])
		case handed[dir] != "":
		case !d.Skip && slices.ContainsFunc(u.view.Applied, isThat):
			return nil, fmt.Errorf("cannot give dependency %q the outputs of its sandbox: name it by a path without symbolic links, in a file that is not JSON", name)
		case mocked[dir] && len(d.MocksFor) > 0 && !slices.Contains(d.MocksFor, "apply") && (u.command != "apply" || !slices.Contains(d.MocksFor, "render")):
			commands := strings.Fields(strings.ReplaceAll(strings.Join(d.MocksFor, " "), "render", u.command))
			u.Unappliable = fmt.Errorf("the outputs of dependency %q are mock ones, which the unit allows only for %s; "+
				"run that dependency too, or mock the providers, with "+setting.Mocks, name, strings.Join(commands, ", "))
		case unread[dir] && len(u.options.mocked) > 0: // perhaps only for want of their credentials
			u.Unappliable = fmt.Errorf("the outputs of dependency %q are mock ones, since its state could not be read; "+
				"run that dependency too, or mock the providers, with "+setting.Mocks, name)
		}
	}
	return left, nil
}
