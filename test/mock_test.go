package test

import (
	"errors"
	"fmt"
	"sync/atomic"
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

// mockSandbox mocks the test provider, and fails the test if the real one is ever configured or called.
func mockSandbox(t *testing.T, mock tfrunner.Mock, body string) *tftest.Sandbox {
	t.Helper()
	cloud := testenv.NewCloud(t)
	t.Cleanup(func() { assert.Empty(t, cloud.Calls()) })
	mock.Provider = "fake"
	return tftest.New(t, tfrunner.Config{Dir: testenv.Files(t, warmModule(body)), Env: cloud.Env(), Mocks: []tfrunner.Mock{mock}})
}

func TestMockLifecycle(t *testing.T) {
	t.Parallel()
	const module = `
		variable "value" { default = "first" }
		provider "fake" { region = "west" }
		data "fake_lookup" "l" { name = "missing" }
		resource "fake_object" "twin" {
		  count = 2
		  name  = "same"
		  value = var.value
		}
		resource "fake_item" "user" {
		  name  = fake_object.twin[0].id
		  value = data.fake_lookup.l.value
		}
		output "ids" { value = toset(fake_object.twin[*].id) }`
	tf := mockSandbox(t, tfrunner.Mock{}, module)
	tf.Apply(
		expect.Unknown("fake_object.twin[0]", "id"),
		expect.DependsOn("fake_item.user", "fake_object.twin"),
	)
	ids := tftest.Output[[]string](tf, "ids")
	assert.Len(t, ids, 2, "objects with the same arguments have ids of their own")
	state := tf.State(expect.Attr("fake_item.user", "region", "west"))
	assert.Regexp(t, `^mock[0-9a-f]{8}$`, textAt(t, state, "fake_item.user", "value"))
	tf.Plan(expect.NoChanges())

	tf.SetVars(tfvars.Values{"value": "second"})
	tf.Apply(expect.Action("fake_object.twin[0]", tfplan.Update), expect.NoChanges("fake_item.user"))
	assert.Equal(t, ids, tftest.Output[[]string](tf, "ids"))

	again := mockSandbox(t, tfrunner.Mock{}, module)
	again.Apply()
	assert.Equal(t, ids, tftest.Output[[]string](again, "ids"), "every run makes up the same values")
}

func TestMockStubs(t *testing.T) {
	t.Parallel()
	var refuseDelete atomic.Bool
	tf := mockSandbox(t, tfrunner.Mock{
		DataSources: map[string]tfrunner.Stub{"fake_lookup": {Values: map[string]any{"value": "looked up"}}},
		Resources: map[string]tfrunner.Stub{"fake_object": {
			Values: map[string]any{"id": "fixed", "region": "loses"},
			Func: func(call tfrunner.MockCall) (map[string]any, error) {
				switch {
				case call.Args["value"] == "forbidden", call.Op == tfrunner.MockDelete && refuseDelete.Load():
					return nil, fmt.Errorf("%s denied", call.Op)
				case call.Args["value"] == "panic":
					panic("asked to")
				}
				return map[string]any{"region": fmt.Sprint("near ", call.Args["value"])}, nil
			},
		}},
	}, `
		variable "value" { default = "forbidden" }
		variable "n" { default = 1 }
		data "fake_lookup" "l" { name = "any" }
		resource "fake_object" "a" {
		  count = var.n
		  name  = data.fake_lookup.l.value
		  value = var.value
		}`)
	const a = "fake_object.a[0]"
	tf.ApplyFails(tftest.Failure{Address: a, Text: "create denied"})
	tf.State(expect.Absent(a))

	tf.SetVars(tfvars.Values{"value": "here"})
	tf.Apply(expect.Attr(a, "name", "looked up"), expect.Unknown(a, "id"))
	tf.State(expect.Attr(a, "id", "fixed"), expect.Attr(a, "region", "near here"))

	tf.SetVars(tfvars.Values{"value": "panic"})
	tf.ApplyFails(tftest.Failure{Address: a, Text: "panicked: asked to"})
	tf.SetVars(tfvars.Values{"value": "there"})
	tf.Apply(expect.Attr(a, "id", "fixed"), expect.Unknown(a, "region"))
	tf.State(expect.Attr(a, "region", "near there"))

	refuseDelete.Store(true)
	tf.SetVars(tfvars.Values{"n": 0})
	tf.ApplyFails(tftest.Failure{Text: "delete denied"})
	tf.State(expect.Exists(a))
	refuseDelete.Store(false)
}

func TestMockKeepsTheRealValidation(t *testing.T) {
	t.Parallel()
	tf := mockSandbox(t, tfrunner.Mock{DataSources: map[string]tfrunner.Stub{"fake_lookup": {
		Func: func(tfrunner.MockCall) (map[string]any, error) { return nil, errors.New("not found") },
	}}}, `
		variable "region" { default = "invalid" }
		provider "fake" { region = var.region }
		data "fake_lookup" "l" { name = "a" }`)
	tf.PlanFails(tftest.Failure{Text: "Invalid region"})
	tf.SetVars(tfvars.Values{"region": "east"})
	tf.PlanFails(tftest.Failure{Address: "data.fake_lookup.l", Text: "not found"})
}

func TestMockFunctionsEphemeralsAndMoves(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.10", "1.11")
	tf := mockSandbox(t, tfrunner.Mock{Ephemerals: map[string]tfrunner.Stub{"fake_token": {Values: map[string]any{"value": "stubbed"}}}}, `
		ephemeral "fake_token" "t" { name = "t" }
		provider "fake" {
		  alias  = "other"
		  region = ephemeral.fake_token.t.value
		}
		data "fake_process" "p" { provider = fake.other }
		resource "fake_object" "a" { name = provider::fake::upper("a") }`)
	tf.Apply(expect.Attr("fake_object.a", "name", "A"), expect.Attr("data.fake_process.p", "region", "stubbed"))

	tf.SetModule(tfrunner.Module{Dir: testenv.Files(t, warmModule(`
		resource "fake_item" "b" { name = "A" }
		moved {
		  from = fake_object.a
		  to   = fake_item.b
		}`))})
	tf.Apply(expect.Moved("fake_object.a", "fake_item.b"), expect.NoDestroy())
}

func TestMockImports(t *testing.T) {
	t.Parallel()
	tf := tftest.New(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: testenv.Fake6}}, Dir: testenv.Files(t, warmModule(`
		resource "fake_object" "a" { name = "a" }
		import {
		  to = fake_object.a
		  id = "given"
		}`))})
	tf.Apply(expect.Attr("fake_object.a", "id", "given"), cannotTell(t, expect.NoReplace(), "cannot read the object that is imported"))
	tf.Plan(expect.NoChanges())
}

func TestMockMistakes(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, warmModule(`resource "fake_object" "a" { name = "a" }`))
	stub := func(typ string, values map[string]any) []tfrunner.Mock {
		return []tfrunner.Mock{{Provider: "fake", Resources: map[string]tfrunner.Stub{typ: {Values: values}}}}
	}
	for want, mocks := range map[string][]tfrunner.Mock{
		"the module does not use it; it uses " + testenv.Fake6:              {{Provider: "aws"}},
		"a mock names no provider":                                          {{}},
		"fake_item has no effect: the module does not use it":               stub("fake_item", nil),
		"fake_object.rule has no effect: in every such object":              stub("fake_object", map[string]any{"rule": []map[string]int{{"port": 1}}}),
		`does not use it; did you mean "fake_object"?`:                      stub("fake_objekt", nil),
		`regoin: no such attribute; did you mean "region"?`:                 stub("fake_object", map[string]any{"regoin": "x"}),
		"value: the provider does not compute this attribute":               stub("fake_object", map[string]any{"value": "x"}),
		"stub for fake_object: id: string required":                         stub("fake_object", map[string]any{"id": []int{1}}),
		"stub for fake_object: id: Terraform has no value for this Go chan": stub("fake_object", map[string]any{"id": make(chan int)}),
	} {
		_, err := tftest.New(t, tfrunner.Config{Dir: dir, Mocks: mocks}).Runner().Plan(t.Context())
		assert.ErrorContains(t, err, want)
	}

	_, err := tfrunner.Open(t.Context(), tfrunner.Config{Dir: dir, Mocks: []tfrunner.Mock{{Provider: "fake"}}})
	require.ErrorContains(t, err, "Mocks")
}

func TestMockAWS(t *testing.T) {
	t.Parallel()
	tf := tftest.New(t, tfrunner.Config{
		Env: warmOfflineAWS(t),
		Dir: testenv.Files(t, map[string]string{"main.tf": mockAWSModule}),
		Mocks: []tfrunner.Mock{{
			Provider: "aws",
			DataSources: map[string]tfrunner.Stub{
				"aws_availability_zones": {Values: map[string]any{"names": []string{"eu-west-1a", "eu-west-1b"}}},
			},
			Resources: map[string]tfrunner.Stub{
				"aws_subnet": {Func: func(call tfrunner.MockCall) (map[string]any, error) {
					return map[string]any{"id": fmt.Sprint("subnet-", call.Args["availability_zone"])}, nil
				}},
			},
		}},
	})
	tf.Apply(expect.Count("aws_subnet.this", 2))
	assert.Equal(t, []string{"subnet-eu-west-1a", "subnet-eu-west-1b"}, tftest.Output[[]string](tf, "subnets"))
	tf.Plan(expect.NoChanges())

	tf.SetVars(tfvars.Values{"tenancy": "shared"})
	tf.PlanFails(tftest.Failure{Address: "aws_vpc.this", Text: "expected instance_tenancy to be one of"})
}

// The provider would reject the made-up traffic type, were it not hidden from its validation.
const mockAWSModule = `
	variable "tenancy" { default = "default" }
	data "aws_availability_zones" "all" {}
	resource "aws_vpc" "this" {
	  cidr_block       = "10.0.0.0/16"
	  instance_tenancy = var.tenancy

	  assign_generated_ipv6_cidr_block = true
	}
	resource "aws_subnet" "this" {
	  count             = length(data.aws_availability_zones.all.names)
	  vpc_id            = aws_vpc.this.id
	  availability_zone = data.aws_availability_zones.all.names[count.index]
	  cidr_block        = cidrsubnet(aws_vpc.this.cidr_block, 8, count.index)
	  ipv6_cidr_block   = cidrsubnet(aws_vpc.this.ipv6_cidr_block, 8, count.index)
	}
	resource "aws_flow_log" "this" {
	  vpc_id       = aws_vpc.this.id
	  traffic_type = aws_vpc.this.main_route_table_id
	}
	output "subnets" { value = aws_subnet.this[*].id }`
