package test

import (
	"os"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

var mockAll = tfrunner.Mock{Provider: tfrunner.AllProviders}

func withMocks(t *testing.T, module string, mocks ...tfrunner.Mock) tfrunner.Config {
	t.Helper()
	return tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": module}), Mocks: mocks}
}

func TestMockedDataSourcesAgreeWithTheSandboxAndTheirFilters(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws")
	tf := tftest.New(t, withMocks(t, `
		variable "value" { default = "hello" }
		provider "aws" { region = "eusc-de-east-1" }
		resource "aws_ssm_parameter" "p" {
		  name  = "/a"
		  type  = "String"
		  value = var.value
		}
		data "aws_ssm_parameter" "p" {
		  for_each   = { own = { name = "/a" }, other = { name = "/b" }, elsewhere = { name = "/a", region = "eusc-de-west-1" } }
		  name       = each.value.name
		  region     = lookup(each.value, "region", null)
		  depends_on = [aws_ssm_parameter.p]
		}
		resource "aws_ssm_parameter" "relay" {
		  name  = "/relay"
		  type  = "String"
		  value = data.aws_ami.image.ena_support
		}
		data "aws_ssm_parameter" "relay" { name = aws_ssm_parameter.relay.id }
		resource "aws_vpc" "v" { cidr_block = "10.0.0.0/16" }
		resource "aws_subnet" "s" {
		  count      = 3
		  vpc_id     = aws_vpc.v.id
		  cidr_block = "10.0.${count.index}.0/24"
		  tags       = { Tier = count.index < 2 ? "web-${count.index}" : "db" }
		}
		data "aws_subnets" "web" {
		  filter {
		    name   = "tag:Tier"
		    values = ["web-*"]
		  }
		  depends_on = [aws_subnet.s]
		}
		data "aws_subnet" "db" { id = aws_subnet.s[2].id }
		data "aws_ami" "image" {
		  owners = ["amazon"]
		  filter {
		    name   = "name"
		    values = ["al2023-*-arm64"]
		  }
		  filter {
		    name   = "architecture"
		    values = ["arm64"]
		  }
		}
		data "aws_kms_key" "k" { key_id = "alias/k" }
		resource "aws_s3_bucket" "b" {
		  bucket        = "b"
		  force_destroy = data.aws_ssm_parameter.relay.value == "true"
		}
		resource "aws_cloudwatch_event_rule" "r" {
		  for_each       = { default = "default", named = "orders", by_arn = "arn:aws-eusc:events:eusc-de-east-1:123456789012:event-bus/orders" }
		  name           = each.key
		  event_bus_name = each.value
		  event_pattern  = jsonencode({ source = ["a"] })
		}
		output "web" { value = toset(data.aws_subnets.web.ids) == toset(slice(aws_subnet.s[*].id, 0, 2)) }`, mockAll))
	tf.Apply()
	assert.True(t, tftest.Output[bool](tf, "web"))
	const rule = "arn:aws-eusc:events:eusc-de-east-1:123456789012:rule/"
	state := tf.State(
		expect.Attr(`data.aws_ssm_parameter.p["own"]`, "value", "hello"),
		cannotTell(t, expect.Attr(`data.aws_ssm_parameter.p["own"]`, "version", 1), "data.aws_ssm_parameter.version"),
		cannotTell(t, expect.Attr(`data.aws_ssm_parameter.p["other"]`, "value", "hello"), "data.aws_ssm_parameter.value"),
		cannotTell(t, expect.Attr(`data.aws_ssm_parameter.p["elsewhere"]`, "value", "hello"), "data.aws_ssm_parameter.value"),
		cannotTell(t, expect.Attr("aws_s3_bucket.b", "force_destroy", false), "data.aws_ssm_parameter.value"),
		expect.Attr("data.aws_subnet.db", "cidr_block", "10.0.2.0/24"),
		expect.Attr("aws_s3_bucket.b", "bucket_regional_domain_name", "b.s3.eusc-de-east-1.amazonaws.eu"),
		expect.Attr(`aws_cloudwatch_event_rule.r["default"]`, "arn", rule+"default"),
		expect.Attr(`aws_cloudwatch_event_rule.r["named"]`, "arn", rule+"orders/named"),
		expect.Attr(`aws_cloudwatch_event_rule.r["by_arn"]`, "arn", rule+"orders/by_arn"),
	)
	assert.Regexp(t, `^al2023-mock\w+-arm64$`, textAt(t, state, "data.aws_ami.image", "name"))
	assert.Equal(t, "arm64", textAt(t, state, "data.aws_ami.image", "architecture"))
	tf.Plan(expect.NoChanges())

	tf.SetVars(tfvars.Values{"value": "again"})
	tf.Apply()
	tf.State(expect.Attr(`data.aws_ssm_parameter.p["own"]`, "value", "again"))
}

func TestMockedManifestIsMirrored(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "kubernetes")
	const module = `
		variable "name" { default = "a" }
		resource "kubernetes_manifest" "m" {
		  manifest = { apiVersion = "v1", kind = "Service", metadata = { name = var.name }, spec = { type = "ClusterIP" } }
		}
		output "name" { value = kubernetes_manifest.m.object.metadata.name }
	`
	tf := tftest.New(t, withMocks(t, module, mockAll))
	tf.Apply(expect.Output("name", "a"))
	tf.Plan(expect.NoChanges())
	tf.SetVars(tfvars.Values{"name": "b"})
	tf.Apply(expect.Output("name", "b"))

	stubbed := pasteStub(t, withMocks(t, module+`output "ip" { value = kubernetes_manifest.m.object.spec.clusterIP }`, mockAll))
	assert.Equal(t, "value", tftest.Output[string](stubbed, "ip"))
	assert.Equal(t, "a", tftest.Output[string](stubbed, "name"))
}

// pasteStub puts the stub that a module's failure suggests beside the module, and applies it.
func pasteStub(t *testing.T, cfg tfrunner.Config) *tftest.Sandbox {
	t.Helper()
	_, err := newSandbox(t, cfg).Plan(t.Context())
	require.Error(t, err)
	stub := regexp.MustCompile(`(?s)mock_\w+ ".*?\} \} \}`).FindString(err.Error())
	require.NoError(t, os.WriteFile(cfg.Dir+"/a.auto.tfmock.hcl", []byte(stub), 0o600), err)
	tf := tftest.New(t, cfg)
	tf.Apply()
	return tf
}

func TestExternalIsRealUnlessItIsNamed(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "external")
	const module = `
		data "external" "e" { program = ["echo", "{\"name\":\"pkg.zip\",\"size\":\"1\"}"] }
		locals { result = data.external.e.result }
		output "name" { value = local.result.name }
		output "size" { value = data.external.e.result["size"] }`
	tftest.New(t, withMocks(t, module, mockAll)).Plan(expect.Output("name", "pkg.zip"))
	stubbed := pasteStub(t, withMocks(t, module, mockAll, tfrunner.Mock{Provider: "external"}))
	assert.Equal(t, "value", tftest.Output[string](stubbed, "size"))
}

func TestSleepIsSkippedWhenAllElseIsMocked(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "time")
	tf := tftest.New(t, withMocks(t, testenv.RequireFake+`
		resource "fake_object" "a" { name = "a" }
		resource "time_sleep" "s" {
		  create_duration  = "24h"
		  destroy_duration = "24h"
		}`, mockAll))
	tf.Apply()
	tf.State(expect.Attr("time_sleep.s", "create_duration", "24h"))
	tf.Plan(expect.NoChanges())
}

func TestAProviderCanBeLeftReal(t *testing.T) {
	t.Parallel()
	const module = testenv.RequireFake + `resource "fake_object" "a" { name = "a" }`
	cloud, spared := testenv.NewCloud(t), tfrunner.Mock{Provider: "fake", Real: true}
	cfg := withMocks(t, module, mockAll, spared)
	cfg.Env = cloud.Env()
	tftest.New(t, cfg).Apply()
	assert.Equal(t, []string{"a"}, cloud.Objects())

	for want, mocks := range map[string][]tfrunner.Mock{
		"fake is to stay real, but nothing is mocked":        {spared},
		"fake cannot be both mocked and real":                {{Provider: "fake"}, spared},
		"cannot leave fkae real: the module does not use it": {mockAll, {Provider: "fkae", Real: true}},
	} {
		_, err := newSandbox(t, withMocks(t, module, mocks...)).Plan(t.Context())
		require.ErrorContains(t, err, want)
	}
}

func TestAutoMockFilesComeFirstAndAddNoFile(t *testing.T) {
	t.Parallel()
	files := fstest.MapFS{
		"m/main.tf": {Data: []byte(`
			data "terraform_remote_state" "a" { backend = "s3" }
			data "terraform_remote_state" "b" {
			  backend = "s3"
			  config = {
			    bucket = "b"
			  }
			}
			output "files" { value = sort(fileset(path.module, "*.tf*")) }
			output "values" { value = [for s in [data.terraform_remote_state.a, data.terraform_remote_state.b, data.terraform_remote_state.c] : s.outputs.v] }
			variable "ok" { default = true }
			output "checked" { value = var.ok ? 1 : tonumber("x${var.ok}") }`)},
		"m/more.tf.json": {Data: []byte(`{
			"terraform": {"required_providers": {"fake": {"source": "` + testenv.Fake6 + `", "configuration_aliases": ["fake.east"]}}},
			"resource": {"fake_object": {"a": {"name": "a", "provider": "fake.east"}}},
			"data": {"terraform_remote_state": {"c": {"backend": "s3"}}}}`)},
		"m/a.auto.tfmock.hcl": {Data: []byte(`
			mock_data "terraform_remote_state" { defaults = { outputs = { v = "auto" } } }
			override_data {
			  target = data.terraform_remote_state.b
			  values = { outputs = { v = "auto" } }
			}`)},
	}
	given := tfrunner.Mock{Provider: tfrunner.AllProviders, RemoteStates: map[string]map[string]any{"data.terraform_remote_state.b": {"v": "given"}}}
	tf := tftest.New(t, tfrunner.Config{FS: files, Dir: "m", Mocks: []tfrunner.Mock{given}})
	tf.Plan(expect.Output("values", []string{"auto", "given", "auto"}), expect.Output("files", []string{"a.auto.tfmock.hcl", "main.tf", "more.tf.json"}))
	tf.SetVars(tfvars.Values{"ok": false})
	assert.Equal(t, 12, tf.PlanFails(tftest.Failure{Text: "xfalse"})[0].Line)
}
