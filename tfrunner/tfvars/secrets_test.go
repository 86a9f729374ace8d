package tfvars_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

const canary = "c4naryValue"

// printed gives each way in which a caller might print v by accident.
func printed(v any) string {
	inJSON, _ := json.Marshal(v) // what does not marshal shows nothing
	return fmt.Sprintf("%v %+[1]v %#[1]v %[1]s %[1]q %s", v, inJSON)
}

func TestSecretsAreHiddenUntilAskedFor(t *testing.T) {
	sources := []tfvars.Source{
		tfvars.Env{"TF_VAR_key": "env-" + canary}, tfvars.Flag("key=flag-" + canary),
		tfvars.Values{"key": canary, "url": "https://me:" + canary + "@db", "token": map[string]string{canary: "other"}, "pin": 1, "count_": 1},
	}
	set, err := resolveIn(t, files{"main.tf": declare("key", "sensitive = true", `default = "default-`+canary+`"`) +
		declare("token", "ephemeral = true") + declare("url") + declare("pin", "sensitive = true") + declare("count_")}, sources...)
	require.NoError(t, err)
	assert.NotContains(t, printed(set)+printed(*set)+printed(set.Variables())+fmt.Sprintf("%v %#[1]v %[1]q", sources), canary)

	shown := map[string]string{}
	for _, v := range set.Variables() {
		shown[v.Name] = v.Value.String()
	}
	const mark = "(sensitive)"
	assert.Equal(t, map[string]string{"key": mark, "token": mark, "pin": mark, "url": `"https://me:(sensitive)@db"`, "count_": "1"}, shown)
	assert.Equal(t, []string{"1", canary, "default-" + canary, "env-" + canary, "flag-" + canary, "other"}, set.Secrets())

	assert.Contains(t, set.Reveal().String(), `"flag-`+canary)
	assert.NotContains(t, set.String(), canary, "Reveal changed the original")
	key, _ := set.Variable("key")
	var inClear string
	require.NoError(t, key.Value.Decode(&inClear))
	assert.Equal(t, canary, inClear)
	assert.EqualError(t, key.Value.Decode(new(int)), "the secret value does not fit a *int")
}

func TestProblemsQuoteNoSecret(t *testing.T) {
	module := declare("key", "sensitive = true", "type = map(object({ n = optional(number) }))")
	for _, text := range []string{
		`"X"`, `X`, `X("a")`, `a.X`, `"X`, `{ X = 1 }`, `{ X = { n = "X" } }`, `{ a = { X = 1 } }`, `{ a = 1 }.X`, `{ a = 1 }["X"]`, `"X" + 1`,
		`"${X}"`, `"%{X}"`, `"\X"`, `<<X`, `{} X`, `[for X in [1] : X.a]`, `{for k in ["X", "X"] : k => 1}`, `true ? { X = 1 } : { a = [], b = 1 }`,
		`X::a::b()`, "{}\nX {}", "{}\nX = 1\nX = 2", `{"X": {}, "X": []}`, `{"a": X}`, `["X"`, `1X`,
	} {
		text = strings.ReplaceAll(text, "X", canary)
		for file, source := range map[string]tfvars.Source{
			"a.auto.tfvars": nil, "a.auto.tfvars.json": nil, "flag": tfvars.Flag("key=" + text), "env": tfvars.Env{"TF_VAR_key": text},
		} {
			content := "key = " + text + "\n"
			if strings.HasSuffix(file, ".json") {
				content = `{"key": ` + text + "}"
			}
			set, err := resolveIn(t, files{"main.tf": module, file: content}, source)
			assert.True(t, err != nil || len(set.Warnings()) > 0, "%s in %s is no mistake", text, file)
			assert.NotContains(t, printed(err)+printed(set.Warnings())+printed(set), canary, "%s in %s", text, file)
		}
	}
}

func TestSplitEphemeral(t *testing.T) {
	module := files{"main.tf": declare("plain") + declare("text", "ephemeral = true") + declare("unset", "ephemeral = true", "default = 1") +
		declare("list", "ephemeral = true", "type = list(string)") + declare("number", "ephemeral = true", "type = number")}
	set, err := resolveIn(t, module, tfvars.Values{"plain": 1, "text": `a"${b}`, "list": []string{`a"${b}`}, "number": 1.5})
	require.NoError(t, err)
	stored, ephemeral := (*vars.Set)(set).SplitEphemeral()
	assert.JSONEq(t, `{"plain": 1}`, string(stored))
	assert.JSONEq(t, `{"text": "a\"${b}", "list": ["a\"${b}"], "number": 1.5}`, string(ephemeral))

	set, err = resolveIn(t, files{"main.tf": declare("text", "ephemeral = true", "default = 1")})
	require.NoError(t, err)
	_, ephemeral = (*vars.Set)(set).SplitEphemeral()
	assert.Nil(t, ephemeral)
}
