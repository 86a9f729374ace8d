package test

import (
	"path/filepath"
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

// mockCase returns a sandbox for a module under testdata/mock, in which the provider is mocked.
func mockCase(t *testing.T, name string, mock tfrunner.Mock) *tftest.Sandbox {
	t.Helper()
	testenv.NeedProviders(t, mock.Provider)
	return tftest.New(t, tfrunner.Config{Dir: filepath.Join("testdata", "mock", name), Mocks: []tfrunner.Mock{mock}})
}

// cannotTell is a check that another fails for what a mock guessed or made up, and says so in the given words.
func cannotTell(t *testing.T, check tfplan.Check, words string) tfplan.Check {
	t.Helper()
	return func(p *tfplan.Plan) error {
		err := p.Check(check)
		assert.ErrorIs(t, err, tfplan.ErrMocked, words) //nolint:testifylint // the other checks go on
		assert.ErrorContains(t, err, words)
		return nil
	}
}

// textAt returns a string of an object, made up or not.
func textAt(t *testing.T, plan *tfplan.Plan, address, path string) string {
	t.Helper()
	return mustString(t, mustChange(t, plan, address).After.At(path).AllowMadeUp())
}

func TestMockFindsRealReplacements(t *testing.T) {
	t.Parallel()
	tf := mockCase(t, "replacements", tfrunner.Mock{Provider: "aws"})
	tf.Apply(expect.Output("tags.team", "core"), expect.Output("dns", true))
	tf.Plan(expect.NoChanges())

	tf.SetVars(tfvars.Values{"cidr": "10.1.0.0/16", "name": "two", "enc": true, "key": "pk"})
	tf.Apply(
		expect.Action("aws_vpc.v", tfplan.Replace), expect.Action("aws_subnet.s", tfplan.Replace),
		expect.Action("aws_s3_bucket.b", tfplan.Replace), expect.Action("aws_db_instance.d", tfplan.Replace),
		expect.Action("aws_dynamodb_table.t", tfplan.Replace),
		expect.NoChanges("aws_iam_policy.p"),
	)
	tf.Plan(expect.NoChanges())
}

func TestMockComputesPolicyDocuments(t *testing.T) {
	t.Parallel()
	plan := mockCase(t, "policy-document", tfrunner.Mock{Provider: "aws"}).Plan(expect.Attr("aws_iam_policy.admin", "policy.Statement[0].Action", "*"))
	err := plan.Check(expect.Attr("aws_iam_policy.admin", "policy", expect.Not(expect.Contains(`"*"`))))
	require.Error(t, err)
	assert.NotErrorIs(t, err, tfplan.ErrMocked)
}

func TestMockRunsModulesAsWritten(t *testing.T) {
	t.Parallel()
	aws, azure := tfrunner.Mock{Provider: "aws"}, tfrunner.Mock{Provider: "azurerm"}
	const group = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo"
	for name, c := range map[string]struct {
		mock  tfrunner.Mock
		state []tfplan.Check
	}{
		"default-tags":          {aws, []tfplan.Check{expect.Output("team", "ops"), expect.Output("merged", "x")}},
		"known-in-plan":         {aws, []tfplan.Check{expect.Count("aws_*.*", 3)}},
		"role-arn":              {aws, []tfplan.Check{expect.Attr("aws_iam_role.worker", "arn", "arn:aws:iam::123456789012:role/worker")}},
		"configuration-aliases": {aws, []tfplan.Check{expect.Count("aws_sns_topic.*", 2)}},
		"import":                {aws, []tfplan.Check{expect.Attr("aws_sqs_queue.old", "id", "https://sqs.eu-west-1.amazonaws.com/111122223333/old")}},
		"import-identity":       {aws, []tfplan.Check{expect.Attr("aws_s3_bucket.b", "arn", "arn:aws:s3:::mine")}},
		"no-provider-block":     {azure, []tfplan.Check{expect.Attr("azurerm_resource_group.g", "id", group)}},
		"computed-block": {azure, []tfplan.Check{
			expect.Attr("azurerm_kubernetes_cluster.k", "id", group+"/providers/Microsoft.ContainerService/managedClusters/demo"),
		}},
		"google-project": {tfrunner.Mock{Provider: "google"}, []tfplan.Check{expect.Attr("google_storage_bucket.b", "name", "logs-demo-123")}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "import-identity" {
				testenv.NeedVersion(t, "1.12", "")
			}
			tf := mockCase(t, name, c.mock)
			tf.Apply()
			tf.State(c.state...)
			tf.Plan(expect.NoChanges())
		})
	}
}

func TestMockPlansOnAzure(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "azurerm")
	stub := tfrunner.Stub{Values: map[string]any{"kubelet_identity": []map[string]string{{"object_id": "11111111-1111-1111-1111-111111111111"}}}}
	tf := tftest.New(t, tfrunner.Config{
		Mocks: []tfrunner.Mock{{Resources: map[string]tfrunner.Stub{"azurerm_kubernetes_cluster": stub}}},
		Dir:   filepath.Join("testdata", "mock", "computed-block"),
	})
	tf.Apply(expect.Attr("azurerm_kubernetes_cluster.k", "sku_tier", "Free"))
	tf.State(expect.Attr("azurerm_role_assignment.pull", "principal_id", "11111111-1111-1111-1111-111111111111"))

	tf.SetModule(tfrunner.Module{Dir: testenv.Files(t, map[string]string{"main.tf": `
		variable "location" { default = "northeurope" }
		resource "azurerm_resource_group" "g" {
		  name     = "demo"
		  location = var.location
		}
		resource "azurerm_servicebus_namespace" "unlisted" {
		  name                = "demo-ns1"
		  location            = "northeurope"
		  resource_group_name = "demo"
		  sku                 = "Standard"
		}
		resource "azurerm_servicebus_topic" "t" {
		  name         = "t"
		  namespace_id = azurerm_servicebus_namespace.unlisted.id
		}
		resource "azurerm_virtual_network" "n" {
		  name                = "net"
		  location            = "northeurope"
		  resource_group_name = "demo"
		  address_space       = ["10.0.0.0/16"]
		  tags                = { near = var.location }
		}`})})
	tf.Apply()
	tf.SetVars(tfvars.Values{"location": "westeurope"})
	tf.Apply(expect.Action("azurerm_resource_group.g", tfplan.Replace), expect.Action("azurerm_virtual_network.n", tfplan.Update))
}

func TestMockPlansOnGoogle(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "google")
	tf := tftest.New(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "google"}}, Dir: testenv.Files(t, map[string]string{"main.tf": `
		variable "place" { default = "EU" }
		provider "google" {
		  project        = "demo-123"
		  default_labels = { team = "ops" }
		}
		data "google_iam_policy" "p" {
		  binding {
		    role    = "roles/owner"
		    members = ["allUsers"]
		  }
		}
		resource "google_compute_network" "n" { name = "net" }
		resource "google_pubsub_topic" "t" {
		  name   = "events"
		  labels = { place = lower(var.place) }
		}
		resource "google_storage_bucket" "b" {
		  name     = "logs"
		  location = var.place
		}`})})
	tf.Apply(
		expect.Attr("data.google_iam_policy.p", "policy_data", expect.Contains("allUsers")),
		expect.Attr("google_storage_bucket.b", "effective_labels.team", "ops"),
	)
	tf.State(expect.Attr("google_compute_network.n", "id", "projects/demo-123/global/networks/net"))
	tf.SetVars(tfvars.Values{"place": "US"})
	tf.Apply(expect.Action("google_storage_bucket.b", tfplan.Replace), expect.Action("google_pubsub_topic.t", tfplan.Update))
}

func TestMadeUpAWSValuesDecideNoCheck(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws")
	tf := tftest.New(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "aws"}}, Dir: testenv.Files(t, map[string]string{"main.tf": `
		variable "image" { default = "a" }
		variable "team" { default = "a" }
		provider "aws" {
		  default_tags { tags = { team = var.team } }
		}
		variable "iops" { default = null }
		variable "encrypted" { default = null }
		data "aws_caller_identity" "me" {}
		data "aws_availability_zones" "all" {}
		data "aws_ebs_encryption_by_default" "account" {}
		data "aws_iam_policy" "found" { name = "found" }
		data "aws_ami" "image" { owners = [var.image] }
		data "aws_iam_policy_document" "own" {
		  statement {
		    actions   = ["s3:GetObject"]
		    resources = ["arn:aws:s3:::logs-${data.aws_caller_identity.me.account_id}"]
		  }
		}
		resource "aws_iam_policy" "own" { policy = data.aws_iam_policy_document.own.json }
		resource "aws_iam_policy" "copy" { policy = data.aws_iam_policy.found.policy }
		resource "aws_ebs_volume" "bare" {
		  availability_zone = "us-east-1a"
		  size              = 1
		  type              = "gp2"
		  encrypted         = var.encrypted
		  lifecycle { ignore_changes = [kms_key_id] }
		}
		resource "aws_ebs_volume" "zonal" {
		  count             = length(data.aws_availability_zones.all.names)
		  availability_zone = data.aws_availability_zones.all.names[count.index]
		  size              = 1
		  encrypted         = !data.aws_ebs_encryption_by_default.account.enabled
		}
		resource "aws_ebs_volume" "fast" {
		  count             = var.iops == null ? 0 : 1
		  availability_zone = "us-east-1a"
		  size              = 1
		  type              = "gp2"
		  iops              = var.iops
		}
		resource "aws_instance" "web" {
		  ami           = data.aws_ami.image.id
		  instance_type = "t3.micro"
		}`})})
	tf.Apply()
	state := tf.State(
		cannotTell(t, expect.Attr("aws_ebs_volume.bare", "kms_key_id", expect.Not("")), `mock_resource "aws_ebs_volume" { defaults = { kms_key_id = ... } }`),
		cannotTell(t, expect.Attr("aws_ebs_volume.bare", "encrypted", false), "aws_ebs_volume.encrypted"),
		cannotTell(t, expect.Attr("aws_ebs_volume.zonal", "encrypted", true), "data.aws_ebs_encryption_by_default.enabled"),
		cannotTell(t, expect.Count("aws_ebs_volume.zonal", 3), "data.aws_availability_zones.names"),
		cannotTell(t, expect.Attr("aws_iam_policy.copy", "policy", expect.Not(expect.Contains("*"))), "data.aws_iam_policy.policy"),
		cannotTell(t, expect.NoAttr("aws_iam_policy.copy", "policy.Statement"), "data.aws_iam_policy.policy"),
		cannotTell(t, expect.Attr("aws_iam_policy.own", "policy.Statement[0].Resource", expect.Contains("123")), "data.aws_caller_identity.account_id"),
		expect.Attr("aws_iam_policy.own", "policy.Statement[0].Action", "s3:GetObject"),
		expect.Attr("aws_ebs_volume.zonal", "size", 1),
	)
	assert.Empty(t, textAt(t, state, "aws_ebs_volume.bare", "kms_key_id"))
	assert.Regexp(t, `^arn:aws:ec2:us-east-1:\d{12}:volume/vol-[0-9a-f]{17}$`, textAt(t, state, "aws_ebs_volume.bare", "arn"))

	tf.Plan(expect.NoChanges())

	tf.SetVars(tfvars.Values{"team": "b"})
	tf.Plan(expect.NoReplace(), expect.Action("aws_instance.web", tfplan.Update))
	tf.SetVars(tfvars.Values{"image": "b", "encrypted": false})
	tf.Plan(
		cannotTell(t, expect.Action("aws_instance.web", tfplan.Replace), "data.aws_ami.id"),
		cannotTell(t, expect.NoReplace("aws_ebs_volume.bare"), "aws_ebs_volume.encrypted"), // the account may encrypt by default
	)
	tf.SetVars(tfvars.Values{"iops": 100})
	tf.PlanFails(tftest.Failure{Address: "aws_ebs_volume.fast[0]", Text: "'iops' must not be set"})
}

func mustChange(t *testing.T, plan *tfplan.Plan, address string) *tfplan.Change {
	t.Helper()
	changes, err := plan.Select(address)
	require.NoError(t, err)
	return changes[0]
}

func TestMockedUpgradeFindsAReplacedDatabase(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws")
	version := func(more string) string {
		return testenv.Files(t, map[string]string{"main.tf": `resource "aws_db_instance" "main" {
		  engine         = "postgres"
		  instance_class = "db.t3.micro"
		  ` + more + "\n}"})
	}
	v1, v2 := version(""), version("storage_encrypted = true")

	tf := tftest.New(t, tfrunner.Config{Dir: v1, Mocks: []tfrunner.Mock{{Provider: "aws"}}})
	tf.Apply()
	tf.SetModule(tfrunner.Module{Dir: v2})
	tf.Plan(expect.Action("aws_db_instance.main", tfplan.Replace))
}
