package test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// The types are of both of the provider's SDKs, with and without identities, and one has skip_destroy.
func TestJournalDeletesThroughTheAWSProvider(t *testing.T) {
	t.Parallel()
	moto := testenv.StartMoto(t)
	const provider = `provider "aws" {
  default_tags { tags = { made = "here" } }
}`
	observer := newSandbox(t, tfrunner.Config{Env: moto.Env(), Dir: testenv.Files(t, map[string]string{"main.tf": provider + `
data "aws_vpcs" "all" { tags = { made = "here" } }
data "aws_iam_roles" "all" {}
data "aws_cloudwatch_log_groups" "all" {}
data "aws_ssm_parameters_by_path" "all" { path = "/journal" }
output "alive" {
  value = length(concat(data.aws_vpcs.all.ids, tolist(data.aws_iam_roles.all.names),
    tolist(data.aws_cloudwatch_log_groups.all.log_group_names), data.aws_ssm_parameters_by_path.all.names))
}`})})
	alive := func(n int) tfplan.Check { return expect.Output("alive", n) }

	r := newSandbox(t, tfrunner.Config{Env: moto.Env(), Name: t.Name(), Keep: true, Dir: testenv.Files(t, map[string]string{"main.tf": provider + `
resource "aws_vpc" "a" { cidr_block = "10.0.0.0/16" }
resource "aws_security_group" "a" { vpc_id = aws_vpc.a.id }
resource "aws_vpc_security_group_ingress_rule" "a" {
  security_group_id = aws_security_group.a.id
  ip_protocol       = "-1"
  cidr_ipv4         = "10.0.0.0/8"
}
resource "aws_iam_role" "a" {
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}
resource "aws_cloudwatch_log_group" "a" { skip_destroy = true }
resource "aws_ssm_parameter" "a" {
  name  = "/journal/a"
  type  = "SecureString"
  value = "x"
}`})})
	mustDeploy(t, r)
	require.NoError(t, r.Close())
	require.NoError(t, mustPlan(t, observer).Check(alive(4)))

	entry := filepath.Join(os.Getenv("TFRUNNER_HOME"), "sandboxes", r.ID())
	testenv.Write(t, entry, map[string]string{"terraform.tfstate": `{"version":4,"serial":9,"lineage":"lost","resources":[]}`})
	reports, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{r.ID()}, Env: moto.Env()})
	require.NoError(t, err)
	require.Len(t, reports[0].Objects, 6)
	require.NoError(t, mustPlan(t, observer).Check(alive(0)))
}
