package test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfupgrade"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// lastRelease is the commit of the last release.
const lastRelease = "8f42efa"

func TestAutoscalerBreaksNoCallerOfTheLastRelease(t *testing.T) {
	t.Parallel()
	if exec.Command("git", "cat-file", "-e", lastRelease).Run() != nil {
		t.Skip("this copy has no history")
	}
	cloud := ccesim.Start()
	t.Cleanup(cloud.Close)

	result := tftest.Upgrade(t, tfrunner.Config{
		Dir:       "../modules/addon-autoscaler",
		Providers: cloud.Providers(),
		Vars:      []tfvars.Source{tfvars.Values{"cluster_name": "prod", "region_name": "cn-north-4", "addon_version": "1.32.5"}},
	}, tfupgrade.Options{From: lastRelease, Cases: 4})
	assert.NotEmpty(t, result.Callers)
}

func TestUpgradeOfAWSObjects(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws")
	const old = `
		variable "expires" { default = false }
		resource "aws_dynamodb_table" "orders" {
		  name         = "orders"
		  billing_mode = "PAY_PER_REQUEST"
		  hash_key     = "id"
		  tags         = {}
		  attribute {
		    name = "id"
		    type = "S"
		  }
		  dynamic "replica" {
		    for_each = terraform.workspace == "prod" ? [1] : []
		    content { region_name = "rare" }
		  }
		  dynamic "ttl" {
		    for_each = var.expires ? [1] : []
		    content {
		      enabled        = true
		      attribute_name = "until"
		    }
		  }
		}
		data "aws_ami" "base" {
		  owners = ["amazon"]
		}
		resource "aws_instance" "web" {
		  ami           = data.aws_ami.base.id
		  instance_type = "t3.micro"
		}`
	for _, c := range []struct {
		from, to string
		verdict  tfupgrade.Verdict
		finding  string
	}{
		{"= {}", `= { team = "a" }`, tfupgrade.Minor, "aws_dynamodb_table.orders is updated in place"},
		{`"until"`, `"expiry"`, tfupgrade.Minor, `ttl[0].attribute_name: "until" -> "expiry"`},
		{`"id"`, `"pk"`, tfupgrade.Major, `hash_key: "id" -> "pk" (forces replacement)`},
		{`"amazon"`, `"self"`, tfupgrade.CannotTell, "aws_instance.web may be replaced, but that is a guess"},
		{`"rare"`, `"rarer"`, tfupgrade.CannotTell, "aws_dynamodb_table.orders.replica may have changed"},
	} {
		t.Run(c.finding, func(t *testing.T) {
			t.Parallel()
			result, err := tfupgrade.Run(t.Context(), tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": strings.ReplaceAll(old, c.from, c.to)})},
				tfupgrade.Options{From: testenv.Files(t, map[string]string{"main.tf": old}), Cases: 2})
			require.NoError(t, err)
			findings := map[tfupgrade.Verdict][]tfupgrade.Finding{tfupgrade.Minor: result.Changes, tfupgrade.Major: result.Breaks, tfupgrade.CannotTell: result.Doubts}[c.verdict]
			require.Equal(t, c.verdict, result.Verdict, "%v", result.Doubts)
			require.Len(t, findings, 1)
			assert.Contains(t, findings[0].String(), c.finding)
		})
	}
}
