package test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func readingCase(name string) string { return filepath.Join("testdata", "reading", name) }

func TestAChangedSecretIsWithheldHoweverItIsSpelt(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"module-attribute", "optional-default", "core-prefix"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			switch name {
			case "core-prefix":
				testenv.NeedVersion(t, "1.8", "1.7")
			case "module-attribute": // older engines take the key for an output, and may not wait for the module
				testenv.NeedVersion(t, "1.15", "")
			}
			_, err := newSandbox(t, tfrunner.Config{Dir: readingCase(name)}).Plan(t.Context())
			require.ErrorContains(t, err, "The text is withheld")
			assert.NotContains(t, err.Error(), "eulav") // the secret, reversed
		})
	}
}

func TestASuitesSecretsFromAFunctionOrARun(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.7")
	testenv.NeedProviders(t, "random")
	r := newSandbox(t, tfrunner.Config{Dir: readingCase("suite-secrets"), Suite: &tfrunner.Suite{}, Env: testenv.NewCloud(t).Env()})
	files, err := r.Test(t.Context())
	require.ErrorIs(t, err, tfrunner.ErrTestFailed)
	require.Len(t, files, 5)
	for i, want := range []string{`"(sensitive)" is not a valid name`, "The text is withheld", "The text is withheld", "Wrong id.\nThe values are withheld", "Wrong id: (sensitive)."} {
		assert.NotContains(t, fmt.Sprint(files[i]), "SECRET")
		assert.Contains(t, files[i].Runs[len(files[i].Runs)-1].Diagnostics[0].Detail, want, files[i].Name)
	}
}

func TestASecretInABranchThatIsNotTakenMasksNothing(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "external")
	for hide, want := range map[bool]string{false: "pip failed in install_pip_requirements", true: "(sensitive) failed in"} {
		r := newSandbox(t, tfrunner.Config{Dir: readingCase("overmask"), Vars: []tfvars.Source{tfvars.Values{"hide": hide}}})
		_, err := r.Deploy(t.Context())
		assert.ErrorContains(t, err, want)
	}
}

func TestNeededByLooksBehindALocal(t *testing.T) {
	t.Parallel()
	set, err := rules.Load(filepath.Join(readingCase("needed-by-local"), "rules.hcl"))
	require.NoError(t, err)
	err = set.Check(mustPlan(t, newSandbox(t, tfrunner.Config{Dir: readingCase("needed-by-local")})))
	require.ErrorContains(t, err, `terraform_data.bucket["b"]: is not needed`)
	assert.NotContains(t, err.Error(), `bucket["a"]`)
}

func TestAMadeUpValueIsTracedThroughEnabled(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "", "1.11")
	testenv.NeedProviders(t, "http")
	const why = "data.http.status_code"
	tftest.New(t, tfrunner.Config{Dir: readingCase("enabled"), Mocks: []tfrunner.Mock{{Provider: "http"}}}).Plan(
		cannotTell(t, expect.Attr("terraform_data.c", "input", false), why),
		cannotTell(t, expect.Attr("terraform_data.e", "input", false), why),
		cannotTell(t, expect.Absent("terraform_data.by_enabled"), why),
	)
}

func TestAFuncsValueIsNotMadeUpThoughItDiffersByAlias(t *testing.T) {
	t.Parallel()
	byAlias := tfrunner.Stub{Func: func(call tfrunner.MockCall) (map[string]any, error) {
		return map[string]any{"value": "of " + call.Alias}, nil
	}}
	mockSandbox(t, tfrunner.Mock{DataSources: map[string]tfrunner.Stub{"fake_lookup": byAlias}}, `
		provider "fake" { alias = "a" }
		provider "fake" { alias = "b" }
		data "fake_lookup" "a" {
		  provider = fake.a
		  name     = "same"
		}
		data "fake_lookup" "b" {
		  provider = fake.b
		  name     = "same"
		}`).Plan(expect.Attr("data.fake_lookup.a", "value", "of a"), expect.Attr("data.fake_lookup.b", "value", "of b"))
}
