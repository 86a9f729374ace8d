package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func mustParseMock(t *testing.T, text string) tfrunner.Mock {
	t.Helper()
	mock, err := tfrunner.ParseMock("test.tfmock.hcl", []byte(text))
	require.NoError(t, err)
	return mock
}

func TestMockFileStubsTypesAndRemoteStates(t *testing.T) {
	t.Parallel()
	const remote = `
		  backend   = "no-such-backend"
		  workspace = "prod"
		  config    = { bucket = "states" }
		}`
	dir := testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + `
		data "fake_lookup" "l" { name = "any" }
		resource "fake_object" "a" { name = data.fake_lookup.l.value }
		resource "fake_item" "b" {
		  for_each = toset([fake_object.a.id])
		  name     = each.key
		}
		module "child" { source = "./child" }
		output "child" { value = module.child.ids }
		output "net" { value = data.terraform_remote_state.net.outputs }
		data "terraform_remote_state" "net" {` + remote,
		"child/main.tf": `
		output "ids" { value = data.terraform_remote_state.each[*].outputs.id }
		data "terraform_remote_state" "each" {
		  count = 2` + remote,
		"mocks/a.tfmock.hcl": "\ufeff" + strings.ReplaceAll(`
		mock_data "fake_lookup" { defaults = { value = "loses" } }
		mock_data "terraform_remote_state" { defaults = { outputs = { id = "any" } } }
		override_data {
		  target = module.child.data.terraform_remote_state.each[1]
		  values = { outputs = { id = "second" } }
		}
		override_data {
		  target = data.terraform_remote_state.net
		  values = { outputs = { subnets = ["a", "$${b}"], size = 2 } }
		}`, "\n", "\r\n"),
		"mocks/b.tfmock.hcl": `
		mock_data "fake_lookup" { defaults = { value = lower("FOUND") } }
		mock_resource "fake_object" {
		  override_during = plan
		  defaults        = { id = "early" }
		}`,
	})
	mocks, err := tfrunner.LoadMocks(filepath.Join(dir, "mocks"))
	require.NoError(t, err)
	cfg, _ := tfrunner.Share(tfrunner.Config{Dir: dir, Mocks: mocks})
	tf := tftest.New(t, cfg)
	tf.Apply(
		expect.Attr("fake_object.a", "name", "found"), expect.Exists(`fake_item.b["early"]`),
		expect.Output("net", map[string]any{"subnets": []string{"a", "${b}"}, "size": 2}),
		expect.Output("child", []string{"any", "second"}),
	)
	tf.Plan(expect.NoChanges())

	// The files that were added to the copy do not outlive their module.
	tf.SetModule(tfrunner.Module{Dir: fakeModule(t, `resource "fake_object" "a" { name = "found" }`)})
	tf.Apply(expect.NoChanges("fake_object.a"))

	_, err = newSandbox(t, tfrunner.Config{Dir: dir, Mocks: []tfrunner.Mock{{Provider: tfrunner.AllProviders}}}).Plan(t.Context())
	assert.ErrorContains(t, err, "data.terraform_remote_state.net would read a real state")
}

func TestMockRemoteStateCase(t *testing.T) {
	t.Parallel()
	dir := filepath.Join("testdata", "mock", "remote-state")
	mocks, err := tfrunner.LoadMocks(dir)
	require.NoError(t, err)
	tftest.New(t, tfrunner.Config{Dir: dir, Mocks: mocks}).Apply(expect.Output("vpc", "vpc-1"))
}

func TestMockFileMistakes(t *testing.T) {
	t.Parallel()
	const state = "override_data {\ntarget = data.terraform_remote_state.a\n"
	for text, want := range map[string]string{
		``:                                     "mocks nothing",
		`mock_resource "a_b" {`:                "m.tfmock.hcl:1",
		`mock_resources "a_b" {}`:              `Did you mean "mock_resource"?`,
		`mock_data "a_b" { default = {} }`:     `Did you mean "defaults"?`,
		`mock_data "a_b" { defaults = ["x"] }`: "must be an object",
		`mock_data "a_b" { defaults = { a = var.x } }`:          "Variables not allowed",
		`mock_resource "a_b" { override_during = "plan" }`:      "plan or apply",
		"mock_data \"a_b\" {}\nmock_data \"a_b\" {}":            "m.tfmock.hcl:2,1-16: Duplicate",
		`override_resource { target = a_b.c }`:                  "stub the whole type",
		`override_data { target = data.a_b.c }`:                 "stub the whole type",
		`mock_data "" {}`:                                       "m.tfmock.hcl:1,11-13: Invalid type name",
		state + "values = { vpc = 1 }\n}":                       "Give its outputs",
		"\xff\xfem\x00o\x00c\x00k\x00_\x00d\x00a\x00t\x00a\x00": "UTF-16",
	} {
		_, err := tfrunner.ParseMock("m.tfmock.hcl", []byte(text))
		assert.ErrorContains(t, err, want, text)
	}
	_, err := tfrunner.LoadMocks(t.TempDir())
	assert.ErrorContains(t, err, "no .tfmock.hcl file")
}

func TestStubsTellProviderConfigurationsApart(t *testing.T) {
	t.Parallel()
	where := tfrunner.Stub{Func: func(call tfrunner.MockCall) (map[string]any, error) {
		return map[string]any{"value": fmt.Sprint(call.Alias, "/", call.Provider["region"])}, nil
	}}
	tftest.New(t, tfrunner.Config{
		Mocks: []tfrunner.Mock{{DataSources: map[string]tfrunner.Stub{"fake_lookup": where}}},
		Dir: testenv.Files(t, map[string]string{"main.tf": `
		terraform {
		  required_providers {
		    fake = { source = "` + testenv.Fake5 + `", configuration_aliases = [fake.given] }
		  }
		}
		provider "fake" { region = "east" }
		provider "fake" {
		  alias  = "own"
		  region = "west"
		}
		data "fake_lookup" "default" { name = "a" }
		data "fake_lookup" "own" {
		  provider = fake.own
		  name     = "a"
		}
		data "fake_lookup" "given" {
		  provider = fake.given
		  name     = "a"
		}`}),
	}).Apply(
		expect.Attr("data.fake_lookup.default", "value", "/east"),
		expect.Attr("data.fake_lookup.own", "value", "own/west"),
		expect.Attr("data.fake_lookup.given", "value", "given/<nil>"),
	)
}

func TestMockAllReachesIntoRemoteModules(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	far := fakeModule(t, `resource "fake_object" "a" { name = "a" }`) // an absolute path is not a local source
	tf := tftest.New(t, tfrunner.Config{
		Env: cloud.Env(), Mocks: []tfrunner.Mock{{Provider: tfrunner.AllProviders}},
		Dir: testenv.Files(t, map[string]string{"main.tf": fmt.Sprintf(`module "far" { source = %q }`, far)}),
	})
	tf.Apply(expect.Action("module.far.fake_object.a", tfplan.Create))
	assert.NoDirExists(t, filepath.Join(tf.Runner().Dir(), ".terraform", "providers", testenv.Fake6))

	// The provider stays mocked for as long as the state holds its objects.
	tf.SetModule(tfrunner.Module{Dir: testenv.Files(t, map[string]string{"main.tf": `resource "terraform_data" "b" {}`})})
	tf.Apply(expect.Action("module.far.fake_object.a", tfplan.Delete))
	assert.Empty(t, cloud.Calls())
}

func TestMockAllLeavesSelfContainedProvidersReal(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "random")
	tf := tftest.New(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: tfrunner.AllProviders}}, Dir: fakeModule(t, `
		resource "random_id" "r" { byte_length = 2 }
		resource "fake_object" "a" { name = random_id.r.hex }`)})
	tf.Apply()
	tf.State(expect.Attr("fake_object.a", "name", expect.Matches(`^[0-9a-f]{4}$`)))
}

func TestSharedSettingsMustBeUsedByOneModule(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cfg, unused := tfrunner.Share(tfrunner.Config{
		Env:  cloud.Env(),
		Vars: []tfvars.Source{tfvars.Values{"name": "a", "names": "b"}},
		Mocks: []tfrunner.Mock{{Provider: "aws"}, mustParseMock(t, `
			mock_data "fake_lookup" { defaults = { value = "found" } }
			mock_data "fake_lookuq" {}`)},
	})
	for _, dir := range []string{
		fakeModule(t, `data "fake_lookup" "l" { name = "a" }`),
		fakeModule(t, `variable "name" {}`+"\n"+`resource "fake_object" "a" { name = var.name }`),
		testenv.Files(t, map[string]string{"main.tf": `resource "terraform_data" "a" {}`}),
	} {
		cfg.Dir = dir
		mustPlan(t, newSandbox(t, cfg))
	}
	assert.Empty(t, cloud.Calls(), "a mock file mocks its provider even where its types are not used")
	assert.EqualError(t, unused(), `Values (source 1): Value for undeclared variable (names): none of the modules declares it; did you mean "name"?
cannot mock aws: none of the modules uses it
the stub for the data source fake_lookuq has no effect: none of the modules uses it; did you mean "fake_lookup"?`)
}
