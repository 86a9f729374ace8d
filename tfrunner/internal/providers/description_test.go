package providers

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

func loadTree(t *testing.T, files map[string]string) *source.Tree {
	t.Helper()
	tree, err := source.LoadTree(testenv.Files(t, files), source.Options{})
	require.NoError(t, err)
	return tree
}

func TestTrim(t *testing.T) {
	t.Parallel()
	all := []string{"x_a", "x_b", "x_c"}
	schema := wire.Message{}.With(99, []byte("from a later protocol"))
	for _, name := range all {
		schema = schema.With(wire.SchemaResources, wire.Message{}.With(wire.Key, []byte(name)))
	}
	whole := newDescription(6, schema, nil)

	for name, c := range map[string]struct {
		file, config, state string
		want                []string
	}{
		"a block":           {config: `resource "x_a" "r" {}`, want: []string{"x_a"}},
		"JSON":              {file: "main.tf.json", config: `{"moved": [{"from": "x_b.r", "to": "x_c.r"}]}`, want: []string{"x_b", "x_c"}},
		"removed":           {config: `removed { from = module.m.x_b.r }`, want: []string{"x_b"}},
		"an import by key":  {config: `import { to = module.m[each.key].x_c.r[each.key] }`, want: []string{"x_c"}},
		"the state":         {state: `{"version": 4, "resources": [{"type": "x_b"}]}`, want: []string{"x_b"}},
		"another provider":  {config: `resource "y_a" "r" {}`},
		"an unknown type":   {config: `resource "x_d" "r" {}`, want: all},
		"the wrong kind":    {config: `data "x_a" "r" {}`, want: all},
		"encrypted state":   {state: `{"encrypted_data": "..."}`, want: all},
		"torn state":        {state: `{"resources": [`, want: all},
		"an unknown module": {config: `module "m" { source = "a/b/c" }`, want: all},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			state := filepath.Join(t.TempDir(), "state")
			if c.state != "" {
				require.NoError(t, os.WriteFile(state, []byte(c.state), 0o600))
			}
			u, _ := UsageOf(loadTree(t, map[string]string{cmp.Or(c.file, "main.tf"): c.config}), false).withState(state)
			trimmed := whole.trim(u, "registry.terraform.io/hashicorp/x").schema()

			var got []string
			for entry := range trimmed.All(wire.SchemaResources) {
				got = append(got, entry.Text(wire.Key))
			}
			assert.Equal(t, c.want, got)
			assert.Equal(t, "from a later protocol", trimmed.Text(99))
		})
	}
}

func TestEnvironmentKeys(t *testing.T) {
	t.Parallel()
	base := map[string]string{"TOKEN": "one", "BETA": "false"}
	for _, c := range []struct {
		name, value                string
		sameSchema, sameValidation bool
	}{
		{"TF_VAR_name", "any", true, true},
		{"TOKEN", "two", true, false},
		{"TOKEN", "", false, false},
		{"BETA", "true", false, false},
		{"ADDRESS", "any", false, false},
	} {
		env := maps.Clone(base)
		env[c.name] = c.value
		assert.Equal(t, c.sameSchema, schemaKey(env) == schemaKey(base), c)
		assert.Equal(t, c.sameValidation, validationKey(env) == validationKey(base), c)
	}
}

func TestResolve(t *testing.T) {
	t.Parallel()
	declare := func(entries string) string { return "terraform {\nrequired_providers {\n" + entries + "\n}\n}\n" }
	tree := loadTree(t, map[string]string{
		"main.tf": declare(`cloud = { source = "acme/sky" }`) + `
			resource "terraform_data" "d" {}
			module "a" { source = "./a" }
			module "b" { source = "./b" }`,
		"a/main.tf": declare("cloud = { source = \"other/cloud\" }\ndns = { source = \"one/dns\" }\nmail = { source = \"one/mail\" }"),
		"b/main.tf": declare(`dns = { source = "two/dns" }`),
	})
	for name, want := range map[string]string{
		"cloud": "acme/sky", "sky": "acme/sky", "mail": "one/mail", "aws": "hashicorp/aws", "Two/DNS": "two/dns",
	} {
		got, err := Resolve(name, tree, true)
		require.NoError(t, err)
		assert.Equal(t, "registry.opentofu.org/"+want, got)
	}
	for name, want := range map[string]string{"dns": "name it by its source", "terraform": "cannot be mocked", "": "provider source", "a/b/c/d": "provider source"} {
		_, err := Resolve(name, tree, false)
		assert.ErrorContains(t, err, want)
	}
}
