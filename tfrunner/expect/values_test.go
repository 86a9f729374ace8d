package expect_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/recorded"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestAttr(t *testing.T) {
	for _, name := range []string{"create", "state"} {
		verify(t, name,
			passing(expect.Attr(web, "tags.env", "dev")),
			passing(expect.Attr(web, `tags["kubernetes.io/role"]`, "edge")),
			passing(expect.Attr(web, "rule[*].port", []int{80, 443})),
			passing(expect.Attr(web, "value", nil)),
			passing(expect.Attr(values, "input.big", uint64(1<<63+1))),
			passing(expect.Attr(values, "input.fraction", 0.1)),
			passing(expect.Attr(values, "input.settings.logLevel", 4)),
			passing(expect.Attr(values, "input.settings", map[string]any{"zones": []string{"a", "b"}, "logLevel": 4})),

			failing(expect.Attr(web, "tags.env", "ci"), `fake_object.web: tags.env = "dev", want "ci"`),
			failing(expect.Attr(values, "input.big", uint64(1<<63)), "terraform_data.values: input.big = 9223372036854775809, want 9223372036854775808"),
			failing(expect.Attr(web, "secrte", nil), `fake_object.web: secrte is absent, want null: no secrte; did you mean "secret"?`),
			failing(expect.Attr(web, "rule[0].port", "80"), `fake_object.web: rule[0].port = 80, want "80": cannot compare number with string`),
			failing(expect.Attr("terraform_data.worker", "input", "x"),
				`terraform_data.worker[0]: input = "worker-0", want "x"`,
				`terraform_data.worker[1]: input = "worker-1", want "x"`),
			failing(expect.Attr(web, "tags.", 1), "path `tags.`: want a name at the end"),
			failing(expect.Attr(web, "name", strings.ToUpper), "cannot compare a value with a function; wrap it in expect.That"),
			failing(expect.Attr(web, "name", expect.Matcher{}), "the zero Matcher matches nothing"),
		)
	}
}

func TestMatchers(t *testing.T) {
	privileged := expect.That("a port below 1024", func(port int) bool { return port < 1024 })
	verify(t, "create",
		passing(expect.Attr(web, "rule[0].port", privileged)),
		failing(expect.Attr(web, "rule[0].port", expect.Not(privileged)), "fake_object.web: rule[0].port = 80, want not a port below 1024"),
		failing(expect.Attr(web, "value", privileged), "fake_object.web: value = null, want a port below 1024: value is null"),

		passing(expect.Attr(web, "name", expect.Matches("^w"))),
		failing(expect.Attr(web, "name", expect.Matches("^x")), `fake_object.web: name = "web", want a match of /^x/`),
		failing(expect.Attr(web, "name", expect.Not(expect.Matches("("))), "error parsing regexp: missing closing ): `(`"),

		passing(expect.Attr(web, "name", expect.Contains("eb"))),
		passing(expect.Attr(web, "rule", expect.Contains(map[string]int{"port": 443}))),
		passing(expect.Attr(web, "rule[*].port", expect.Not(expect.Contains(22)))),
		passing(expect.Attr(values, "input.ids", expect.Contains("first"))),
		failing(expect.Attr(web, "rule[*].port", expect.Contains(22)), "fake_object.web: rule[*].port = [80, 443], want one that contains 22"),
	)
}

func TestInequalitiesDoNotPassByAccident(t *testing.T) {
	verify(t, "create",
		passing(expect.Attr(web, "name", expect.Not("db"))),
		failing(expect.Attr(web, "id", "web"), `fake_object.web: id = (known after apply), want "web"`),
		failing(expect.Attr(web, "id", nil), `fake_object.web: id = (known after apply), want null`),
		failing(expect.Attr(web, "id", expect.Not("db")), `fake_object.web: id = (known after apply), want not "db"`),
		failing(expect.Attr(values, "input.ids[1]", nil), `terraform_data.values: input.ids[1] = (known after apply), want null`),
		failing(expect.Attr(values, "input.ids", expect.Not(expect.Contains("db"))),
			`terraform_data.values: input.ids = ["first", (known after apply), null], want not one that contains "db"`),
		failing(expect.Attr(web, "tags.evn", expect.Not("dev")), `fake_object.web: tags.evn is absent, want not "dev": no evn; did you mean "env"?`),
		failing(expect.Attr(web, "rule[*].port", expect.Not(expect.Contains("80"))),
			`fake_object.web: rule[*].port = [80, 443], want not one that contains "80": cannot compare number with string`),
	)
}

func TestUnknownAndSensitive(t *testing.T) {
	verify(t, "create",
		passing(expect.Unknown(web, "id")),
		failing(expect.Unknown(web, "name"), `fake_object.web: name = "web", want unknown`),
		failing(expect.Unknown(web, "endpoint"), "fake_object.web: endpoint is absent, want unknown: no endpoint"),

		passing(expect.Sensitive(web, "secret")),
		passing(expect.Sensitive(values, "input.logins[0].password")),
		failing(expect.Sensitive("terraform_data.copy", "input.url"),
			`terraform_data.copy: input.url = "postgres://ann:(sensitive)@db", want it marked sensitive`),
	)
	verify(t, "state", passing(expect.Sensitive(web, "secret")), passing(expect.Attr(web, "id", "web")))
}

func TestNoAttr(t *testing.T) {
	verify(t, "create",
		passing(expect.NoAttr(web, "tags.owner")),
		passing(expect.NoAttr(web, "rule[2]")),
		passing(expect.NoAttr(values, "input.nothing.at.all")),
		passing(expect.NoAttr(values, "input.settings.debug")),
		failing(expect.NoAttr(web, "tags.env"), `fake_object.web: tags.env = "dev", want it absent`),
		failing(expect.NoAttr(values, "output.env"), "terraform_data.values: output.env = (known after apply), want it absent"),
		failing(expect.NoAttr(values, "input.setings.debug"),
			`terraform_data.values: input.setings is absent, want a list or an object: no setings; did you mean "settings"?`),
		failing(expect.NoAttr(web, "name.x"), `fake_object.web: name = "web", want a list or an object`),
		failing(expect.NoAttr(web, "alc"), "path `alc`: an attribute that is not set is null, not absent; use Attr with nil"),
		failing(expect.NoAttr(web, "rule[*].x"), "path `rule[*].x`: a check for absence takes no [*]"),
	)
}

func TestOutput(t *testing.T) {
	verify(t, "create",
		passing(expect.Output("name", "web")),
		passing(expect.Output("web.ports[1]", 443)),
		failing(expect.Output("name", "db"), `output.name = "web", want "db"`),
		failing(expect.Output("id", expect.Not("")), `output.id = (known after apply), want not ""`),
		failing(expect.Output("namme", nil), `output.namme: no such output; did you mean "name"?`),
		failing(expect.Output("output.name", nil), `output.name: name the output without "output."`),
		failing(expect.Output("", nil), "the name of the output is empty"),

		passing(expect.UnknownOutput("web.id")),
		failing(expect.UnknownOutput("name"), `output.name = "web", want unknown`),
		passing(expect.SensitiveOutput("password")),
	)
	verify(t, "changes", failing(expect.SensitiveOutput("exposed"), "output.exposed = (sensitive), want it marked sensitive"))
	verify(t, "state", passing(expect.Output("web.id", "web")), passing(expect.SensitiveOutput("password")))
}

func TestFailuresHideSecrets(t *testing.T) {
	const password = `canary<pass>"word`
	verify(t, "create",
		passing(expect.Output("password", password)),
		failing(expect.Attr(web, "secret", "canary-schemer"), "fake_object.web: secret = (sensitive), want (sensitive)"),
		failing(expect.Attr(web, "name", password), `fake_object.web: name = "web", want "(sensitive)"`),
		failing(expect.Absent(`terraform_data.keyed["canary<pass>\"word"]`), `terraform_data.keyed["(sensitive)"]: exists, want it absent`),
	)
	recorded.Files(t, "create.json", func(t *testing.T, data []byte) {
		long := strings.Repeat("canary", 200) // longer than a message shows
		p, err := tfplan.Parse(data, tfplan.Secrets(long))
		require.NoError(t, err)
		assert.EqualError(t, p.Check(expect.Attr(web, "name", long)), `fake_object.web: name = "web", want "(sensitive)"`)
	})
}
