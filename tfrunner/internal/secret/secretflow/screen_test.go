package secretflow_test

import (
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/secretflow"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

const module = `
variable "p" { sensitive = true }
variable "plain" { default = "word" }
variable "hide" { default = false }
data "d" "a" {}
data "d" "copy" { name = upper(var.p) }
ephemeral "e" "a" {}
resource "r" "named" { name = var.p }
resource "r" "plain" { name = var.plain }
resource "r" "next" { name = r.named.id }
`

func load(t *testing.T, files map[string]string) *eval.Scope {
	var options source.Options
	if len(files) > 1 {
		options.TestDir = "."
	}
	tree, err := source.LoadTree(testenv.Files(t, files), options)
	require.NoError(t, err)
	return eval.Root(tree, []byte(`{"p": "secret"}`))
}

// verdict screens a diagnostic at a column of main.tf's first line. It returns "withheld", or what must be hidden.
func verdict(s secretflow.Screen, summary string, column int) string {
	var hidden []string
	s.Hide = func(secrets ...string) { hidden = append(hidden, secrets...) }
	s.Schemas = func() schema.Listing {
		return schema.Listing{"data.d": {Attributes: map[string]*tfjson.SchemaAttribute{"password": {Sensitive: true}}}, "resource.r": {}}
	}
	d := engine.Diagnostic{Summary: summary, Detail: "text"}
	d.Range.Filename, d.Range.Start = "main.tf", engine.Position{Line: 1, Column: column}
	if s.Pass([]engine.Diagnostic{d})[0].Detail != d.Detail {
		return "withheld"
	}
	return strings.Join(hidden, " ")
}

func TestAProvidersErrorIsWithheldUnlessItsSecretsAreKnown(t *testing.T) {
	const withheld = "withheld"
	for text, want := range map[string][2]string{ // with the proxy, and without
		`"a-${var.p}"`: {}, `md5(var.p)`: {}, `upper(var.plain)`: {}, `upper(data.d.a.name)`: {}, `var.hide ? sensitive(uuid()) : "a"`: {},
		`sensitive(var.plain)`: {"word", "word"}, `data.d.a.password`: {"", withheld}, `ephemeral.e.a.value`: {"", withheld},
		`upper(var.p)`: {withheld, withheld}, `upper(data.d.a.password)`: {withheld, withheld}, `keys(var.p)`: {withheld, withheld},
		`sensitive(data.d.a.name)`: {withheld, withheld}, `core::sensitive(strrev(var.plain))`: {withheld, withheld},
		`upper(r.named.id)`: {withheld, withheld}, `upper(r.next.id)`: {withheld, withheld}, `r.named.id`: {}, `upper(r.plain.id)`: {},
		`data.d.copy.id`: {withheld, withheld}, `not_declared.a.b`: {withheld, withheld},
	} {
		root := load(t, map[string]string{"main.tf": `resource "r" "a" { x = ` + text + ` }` + module})
		for _, column := range []int{1, 24} { // the block, and the argument
			got := [2]string{
				verdict(secretflow.Screen{Root: root, Proxied: true}, "Rejected", column),
				verdict(secretflow.Screen{Root: root}, "Rejected", column),
			}
			assert.Equal(t, want, got, text)
		}
	}
}

func TestAFailedCallQuotesOnlyItsArguments(t *testing.T) {
	for text, want := range map[string]string{
		`upper(fails(var.p))`: "", `[upper(var.p), fails(1)]`: "", `md5(fails(upper(var.p))) == ""`: "withheld",
		`[for s in [upper(var.p)] : fails(s)]`: "withheld", `"no call, so nothing fails here"`: "withheld",
		`/*fails*/ try(md5(f(upper(var.p))))`: "withheld", `/*fails*/ try(f(1), var.p)`: "", `/*fails*/ templatefile("a", { p = var.p })`: "withheld",
	} {
		line := `locals { a = ` + text + ` }`
		screen := secretflow.Screen{Root: load(t, map[string]string{"main.tf": line + module})}
		column := strings.Index(line, "fails") + 1 + strings.Count(line, "/*fails*/")*len("fails*/ ")
		assert.Equal(t, want, verdict(screen, "Error in function call", column), text)
	}
	for key, want := range map[string]string{`s`: "", `upper(s)`: "withheld"} {
		line := `locals { a = length({ for s in [var.p] : ` + key + ` => upper(s) }) }`
		screen := secretflow.Screen{Root: load(t, map[string]string{"main.tf": line + module})}
		assert.Equal(t, want, verdict(screen, "Duplicate object key", strings.Index(line, ": ")+3), key)
	}
}

func TestOneCallsSecretWithholdsNoErrorOfAnother(t *testing.T) {
	root := load(t, map[string]string{"m/main.tf": "resource \"r\" \"a\" { x = var.v }\nvariable \"v\" {}", "main.tf": module + `
module "secret" {
  source = "./m"
  v      = upper(var.p)
}
module "plain" {
  source = "./m"
  v      = "a"
}`})
	screen := secretflow.Screen{Root: eval.Root(root.WithoutSuite()), Hide: func(...string) {}}
	for address, shown := range map[string]bool{`module.plain.r.a[0]`: true, `module.secret.r.a`: false, ``: false} {
		d := engine.Diagnostic{Summary: "Rejected", Address: address}
		d.Range.Filename, d.Range.Start = "m/main.tf", engine.Position{Line: 1, Column: 24}
		assert.Equal(t, shown, screen.Pass([]engine.Diagnostic{d})[0] == d, address)
	}
}

func TestASuitesVariablesAreTraced(t *testing.T) {
	for setting, want := range map[string]string{`"literal"`: "literal", `upper("a")`: "withheld", `run.setup.out`: "withheld", `run.setup.fixed`: "fixed"} {
		root := load(t, map[string]string{
			"main.tf":       `resource "r" "a" { x = var.p }` + module,
			"a.tftest.hcl":  "run \"setup\" {\nmodule { source = \"./setup\" }\n}\nrun \"a\" {\nvariables { p = " + setting + " }\n}",
			"setup/main.tf": "data \"d\" \"a\" {}\noutput \"out\" { value = data.d.a.name }\noutput \"fixed\" { value = \"fixed\" }",
		})
		assert.Equal(t, want, verdict(secretflow.Screen{Root: root, Proxied: true}, "Rejected", 24), setting)
	}
}

func TestKeysAndShortSecretsStayOutOfAMessageThatMayQuoteThem(t *testing.T) {
	const declared = "\nvariable \"pin\" { sensitive = true }\nvariable \"m\" {\nsensitive = true\ntype = map(string)\n}"
	for _, c := range []struct{ expression, detail, want string }{
		{`"id${var.pin}"`, "id4711 is taken", "withheld"}, {`var.pin`, "4711 is taken", "4711 is taken"}, {`"own"`, "id4711 is taken", "id4711 is taken"},
		{`var.m`, "bad key alice", "bad key (sensitive)"}, {`var.m["alice"]`, "alice is away", "alice is away"},
	} {
		tree := load(t, map[string]string{"main.tf": `resource "r" "a" { x = ` + c.expression + ` }` + declared}).Tree
		screen := secretflow.Screen{Root: eval.Root(tree, []byte(`{"pin": "4711", "m": {"alice": "long enough"}}`)), Hide: func(...string) {}}
		d := engine.Diagnostic{Summary: "Rejected", Detail: c.detail}
		d.Range.Filename, d.Range.Start = "main.tf", engine.Position{Line: 1, Column: 1}
		assert.Contains(t, screen.Pass([]engine.Diagnostic{d})[0].Detail, c.want, c.expression)
	}
}

func TestOvermarked(t *testing.T) {
	for text, want := range map[string]bool{
		`var.hide ? sensitive(data.d.a.name) : data.d.a.name`: true, `!var.hide ? sensitive(data.d.a.name) : data.d.a.name`: false,
		`data.d.a.on ? var.p : "a"`: false, `var.hide ? var.p : upper(data.d.a.password)`: false, `data.d.a.password`: false,
	} {
		root := load(t, map[string]string{"main.tf": `resource "r" "a" { x = ` + text + ` }` + module})
		assert.Equal(t, want, secretflow.Overmarked(root)(tfaddr.Address{Type: "r", Name: "a"}, "x"), text)
	}
}
