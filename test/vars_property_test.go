package test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/internal/varcases"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestVarsAgreeWithTerraform(t *testing.T) {
	t.Parallel()
	varsCompare(t, 0, 120)
}

func TestVarsAgreeWithTerraformAtLength(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) { varsCompare(t, seed+1, 200) })
	}
}

// varsCompare generates many variables in one module. Terraform must reject those that we reject, and give
// the others our values, both from the layers and from the one file that we render in their place.
func varsCompare(t *testing.T, seed uint64, count int) {
	g, module := newVarsGenerator(seed), varsModule{}
	for i := range count {
		name := fmt.Sprintf("v%04d", i)
		module[name] = g.variable(name)
	}
	all := maps.Clone(module)

	ours := map[string]string{}
	if _, err := module.resolve(t); err != nil {
		var mistakes *tfvars.Error
		require.ErrorAs(t, err, &mistakes)
		for _, p := range mistakes.Problems {
			require.NotEmpty(t, p.Variable, "%v", p)
			ours[p.Variable] = p.String()
		}
	}
	// Each stage of Terraform's work hides the errors of the next.
	want, rejected := varsApply(t, module.inputs())
	for ; len(rejected) > 0; want, rejected = varsApply(t, module.inputs()) {
		for name, why := range rejected {
			assert.NotEmpty(t, ours[name], "only Terraform rejects %s\n%s", all[name], why)
			delete(module, name)
		}
	}
	for name, why := range ours {
		assert.Nil(t, module[name], "only we reject %s\n%s", all[name], why)
		delete(module, name)
	}
	t.Logf("%d accepted, %d rejected", len(module), count-len(module))
	require.Greater(t, len(module), count/2)
	require.Less(t, len(module), count)

	set, err := module.resolve(t)
	require.NoError(t, err)
	for _, v := range set.Variables() {
		var got any
		require.NoError(t, v.Value.Decode(&got))
		assert.Equal(t, varsJSON(want[v.Name]), varsJSON(got), "%s", module[v.Name])
	}

	for file, format := range map[string]tfvars.Format{"terraform.tfvars": tfvars.HCL, "terraform.tfvars.json": tfvars.JSON} {
		files := module.inputs().Files
		maps.DeleteFunc(files, func(name, _ string) bool { return strings.Contains(name, ".tfvars") })
		files[file] = string(set.Render(format))
		got, rejected := varsApply(t, varcases.Case{Files: files})
		require.Empty(t, rejected, file)
		for name := range module {
			assert.Equal(t, varsJSON(want[name]), varsJSON(got[name]), "rendered as %s: %s", file, module[name])
		}
	}
}

// A varsVariable is the text that one variable has in each place: a file, "env" or "-var".
type varsVariable map[string]string

func (v varsVariable) String() string {
	var text string
	for _, place := range slices.Sorted(maps.Keys(v)) {
		text += fmt.Sprintf("\n%s: %s", place, v[place])
	}
	return text
}

func (g varsGenerator) variable(name string) varsVariable {
	v, t := varsVariable{}, g.typ(3)
	typed, nullable, sensitive := !g.oneIn(8), !g.oneIn(4), g.oneIn(8)
	inHCL, inJSON := fmt.Sprintf("nullable = %t\nsensitive = %t\n", nullable, sensitive), map[string]any{"nullable": nullable}
	if typed {
		inHCL, inJSON["type"] = inHCL+"type = "+t.String()+"\n", t.String()
	}
	if fallback := g.value(t); g.oneIn(2) {
		inHCL, inJSON["default"] = inHCL+"default = "+g.hcl(fallback)+"\n", fallback
	}
	if g.oneIn(4) {
		v[name+".tf.json"] = fmt.Sprintf(`"variable": {%q: %s}`, name, varsJSON(inJSON))
	} else {
		v[name+".tf"] = fmt.Sprintf("variable %q {\n%s}", name, inHCL)
	}
	if g.oneIn(6) {
		v[name+"_override.tf"] = fmt.Sprintf("variable %q {\n%s\n}", name, g.pick(
			"default = "+g.hcl(g.value(t)), "type = "+t.String(), "type = "+g.typ(1).String(), fmt.Sprint("nullable = ", !nullable)))
	}

	for _, place := range []string{"env", "-var", "terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars", "x.tfvars", "y.tfvars.json"} {
		value := g.value(t)
		text, isText := value.(string)
		switch {
		case !g.oneIn(4):
		case strings.HasSuffix(place, ".json"):
			v[place] = fmt.Sprintf("%q: %s", name, varsJSON(value))
		case strings.HasSuffix(place, ".tfvars"):
			v[place] = name + " = " + g.hcl(value)
		case isText && t.kind != "any":
			v[place] = text
		default:
			v[place] = g.hcl(value)
		}
	}
	return v
}

type varsModule map[string]varsVariable

func (m varsModule) inputs() varcases.Case {
	c := varcases.Case{Files: map[string]string{}, Env: map[string]string{}, Args: []string{"-var-file", "x.tfvars"}}
	lines := map[string][]string{"x.tfvars": nil, "y.tfvars.json": nil}
	var outputs string
	for _, name := range slices.Sorted(maps.Keys(m)) {
		outputs += fmt.Sprintf("%s = var.%[1]s\n", name)
		for place, text := range m[name] {
			switch place {
			case "env":
				c.Env["TF_VAR_"+name] = text
			case "-var":
				c.Args = append(c.Args, "-var", name+"="+text)
			default:
				lines[place] = append(lines[place], text)
			}
		}
	}
	c.Args = append(c.Args, "-var-file", "y.tfvars.json")
	c.Files["outputs.tf"] = "output \"all\" {\nsensitive = true\nvalue = jsonencode({\n" + outputs + "})\n}\n"
	for file, lines := range lines {
		if c.Files[file] = strings.Join(lines, "\n") + "\n"; strings.HasSuffix(file, ".json") {
			c.Files[file] = "{\n" + strings.Join(lines, ",\n") + "\n}\n"
		}
	}
	return c
}

func (m varsModule) resolve(t *testing.T) (*tfvars.Set, error) {
	c := m.inputs()
	dir := c.Write(t)
	return tfvars.Resolve(tfvars.Module{Dir: dir}, c.Sources(dir)...)
}

// varsApply runs Terraform itself, and returns the variables' values, or else the error for each one that it rejects.
func varsApply(t *testing.T, c varcases.Case) (values map[string]any, rejected map[string]string) {
	cmd := exec.CommandContext(t.Context(), testenv.Engine(t).Path, append([]string{"apply", "-json", "-auto-approve", "-input=false"}, c.Args...)...)
	cmd.Dir = c.Write(t)
	cmd.Env = cmd.Environ()
	for name, text := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+text)
	}
	out, runErr := cmd.CombinedOutput()

	rejected = map[string]string{}
	generatedName := regexp.MustCompile(`v\d{4}\b`)
	for line := range strings.Lines(string(out)) {
		if name := generatedName.FindString(line); name != "" && strings.Contains(line, `"severity":"error"`) {
			rejected[name] = line
		}
	}
	if len(rejected) > 0 {
		return nil, rejected
	}
	data, err := os.ReadFile(filepath.Join(cmd.Dir, "terraform.tfstate"))
	require.NoError(t, errors.Join(runErr, err), "%.3000s", out)
	var state struct {
		Outputs map[string]struct{ Value string }
	}
	require.NoError(t, json.Unmarshal(data, &state))
	decoder := json.NewDecoder(strings.NewReader(state.Outputs["all"].Value))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&values))
	return values, nil
}

func TestVarsRenderThenParseIsTheIdentity(t *testing.T) {
	t.Parallel()
	g, values, declarations := newVarsGenerator(1), tfvars.Values{}, ""
	for i := range 1000 {
		name := fmt.Sprintf("v%d", i)
		values[name] = g.value(g.typ(4))
		declarations += fmt.Sprintf("variable %q {}\n", name)
	}
	for file, format := range map[string]tfvars.Format{"terraform.tfvars": tfvars.HCL, "terraform.tfvars.json": tfvars.JSON} {
		rendered, err := values.Render(format)
		require.NoError(t, err)
		set, err := tfvars.Resolve(tfvars.Module{Dir: testenv.Files(t, map[string]string{"main.tf": declarations, file: string(rendered)})})
		require.NoError(t, err)
		require.Len(t, set.Variables(), len(values))
		for _, v := range set.Variables() {
			var got any
			require.NoError(t, v.Value.Decode(&got))
			assert.Equal(t, values[v.Name], got, file)
		}
		assert.Equal(t, string(rendered), string(set.Render(format)))
	}
}
