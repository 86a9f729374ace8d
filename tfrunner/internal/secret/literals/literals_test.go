package literals_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/literals"
)

const schemas = `{"format_version": "1.0", "provider_schemas": {"x": {"resource_schemas": {"x_db": {"block": {
	"attributes": {"name": {"type": "string"}, "password": {"type": "string", "sensitive": true}, "key_wo": {"type": "string", "write_only": true},
		"login": {"nested_type": {"nesting_mode": "single", "attributes": {"token": {"type": "string", "sensitive": true}}}}},
	"block_types": {"user": {"nesting_mode": "list", "block": {"attributes": {"name": {"type": "string"}, "pin": {"type": "number", "sensitive": true}}}}}
}}}}}}`

// In each case, what starts with SECRET or is 4711 must be masked, and what starts with OPEN must not be.
func TestFind(t *testing.T) {
	t.Parallel()
	const child = "variable \"key\" { sensitive = true }\nvariable \"name\" {}\noutput \"a\" { value = \"%s\" }\noutput \"b\" { value = \"OPEN\" }"
	listing, err := schema.ParseListing([]byte(schemas))
	require.NoError(t, err)
	for name, files := range map[string]map[string]string{
		"a default":       {"main.tf": "variable \"v\" {\n sensitive = true\n description = \"OPEN\"\n default = [\n\"SECRET\",\n4711]\n}"},
		"an override":     {"main.tf": `variable "v" { default = "SECRET" }`, "override.tf": `variable "v" { sensitive = true }`},
		"sensitive()":     {"main.tf": `locals { a = ["OPEN", sensitive("SECRET-${local.b}")] }` + "\n" + `locals { b = "SECRET" }`},
		"an optional":     {"main.tf": "variable \"v\" {\n sensitive = true\n type = object({ OPEN = optional(string, \"SECRET\") })\n}"},
		"a replaced one":  {"main.tf": `locals { a = "SECRET" }`, "override.tf": `locals { a = "OPEN" }`},
		"another block":   {"main.tf": "resource \"terraform_data\" \"a\" { input = { a = \"SECRET\" } }\nlocals { b = sensitive(terraform_data.a.output.a) }"},
		"one member":      {"main.tf": "locals {\n m = { a = \"SECRET\", b = \"OPEN\" }\n s = sensitive(local.m.a)\n}"},
		"a loop's symbol": {"main.tf": `locals { a = [for p in ["SECRET"] : sensitive(p)] }`},
		"a heredoc":       {"main.tf": "locals {\n a = sensitive(<<-EOT\n  SECRET\n  SECRET ${1}\n  EOT\n )\n}"},
		"an output":       {"main.tf": "output \"o\" {\n sensitive = true\n value = { OPEN = var.x == \"OPEN\" ? \"SECRET\" : 4711 }\n}"},
		"arguments": {"main.tf": `variable "p" { default = "SECRET" }
resource "x_db" "a" {
  name     = "OPEN"
  password = var.p
  key_wo   = "SECRET"
  login    = { token = "SECRET" }
  user {
    name = "OPEN"
    pin  = 4711
  }
  dynamic "user" {
    for_each = [4711]
    content { pin = user.value }
  }
  provisioner "remote-exec" {
    connection { password = "SECRET" }
  }
}`},
		"for_each":        {"main.tf": "resource \"x_db\" \"a\" {\n for_each = { OPEN = \"SECRET\" }\n password = each.value\n}"},
		"an unknown type": {"main.tf": `resource "y_db" "a" { anything = "SECRET" }`},
		"a provider":      {"main.tf": "provider \"x\" {\n alias = \"OPEN\"\n token = \"SECRET\"\n}"},
		"a remote module": {"main.tf": "module \"m\" {\n source = \"OPEN/b/c\"\n anything = \"SECRET\"\n}"},
		"a child": {
			"main.tf":   "module \"m\" {\n source = \"./m\"\n key = \"SECRET\"\n name = \"OPEN\"\n}\nresource \"x_db\" \"a\" { password = module.m.a }",
			"m/main.tf": strings.Replace(child, "%s", "SECRET", 1),
		},
		"JSON": {"main.tf.json": `{"locals": {"a": "${sensitive(\"SECRET\")}"}, "resource": {"x_db": {"a": {"name": "OPEN", "user": {"pin": 4711}}}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			tree, err := source.LoadTree(testenv.Files(t, files), source.Options{})
			require.NoError(t, err)
			secrets := literals.Find(tree, listing)
			for m := range tree.Modules() {
				for _, f := range m.Files {
					masked := secrets.Mask(f, 0, len(f.Bytes))
					assert.NotRegexp(t, "SECRET|4711", masked)
					for _, kept := range []string{"OPEN", "\n"} {
						assert.Equal(t, strings.Count(string(f.Bytes), kept), strings.Count(masked, kept), masked)
					}
				}
			}
		})
	}
}
