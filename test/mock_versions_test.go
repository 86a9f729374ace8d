package test

import (
	"strings"
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestMockedObjectsOutlastAnUpgradeOfTheProvider(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws/5.100.0", "aws/6.46.0")
	on := func(version, more string) string {
		return testenv.Files(t, map[string]string{"more.tf": more, "main.tf": strings.ReplaceAll(`
			terraform {
			  required_providers {
			    aws = { source = "hashicorp/aws", version = "~> VERSION" }
			  }
			}
			variable "name" { default = "app" }
			data "aws_vpc_endpoint_service" "s3" {
			  service      = "s3"
			  service_type = "Gateway"
			}
			resource "aws_ecr_repository" "r" { name = var.name }
			resource "aws_vpc" "v" { cidr_block = "10.0.0.0/16" }
			resource "aws_vpc_endpoint" "e" {
			  vpc_id       = aws_vpc.v.id
			  service_name = data.aws_vpc_endpoint_service.s3.service_name
			}
			resource "aws_security_group" "g" { vpc_id = aws_vpc.v.id }
			resource "aws_vpc_security_group_egress_rule" "all" {
			  security_group_id = aws_security_group.g.id
			  ip_protocol       = "-1"
			  cidr_ipv4         = "0.0.0.0/0"
			}
			resource "aws_launch_template" "t" {
			  network_interfaces { security_groups = [aws_security_group.g.id] }
			}`, "VERSION", version)})
	}
	tf := tftest.New(t, tfrunner.Config{Dir: on("5.0", ""), Mocks: []tfrunner.Mock{{Provider: "aws"}}})
	tf.Apply()
	tf.SetModule(tfrunner.Module{Dir: on("6.0", `output "region" { value = aws_vpc.v.region }`)})
	tf.Plan(expect.NoChanges("aws_*.*"), expect.Output("region", "us-east-1"))
	tf.SetVars(tfvars.Values{"name": "other"})
	tf.Plan(expect.Action("aws_ecr_repository.r", tfplan.Replace), expect.NoChanges("aws_vpc*.*"))
}

func TestMockGuessesOnlyWhereItMust(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws")
	tf := tftest.New(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "aws"}}, Dir: testenv.Files(t, map[string]string{"main.tf": `
		variable "n" { default = 0 }
		resource "aws_dynamodb_table" "t" {
		  for_each     = { tagged = "id", rekeyed = "key${var.n}" }
		  name         = each.key
		  billing_mode = "PAY_PER_REQUEST"
		  hash_key     = each.value
		  tags         = { n = var.n }
		  attribute {
		    name = each.value
		    type = "S"
		  }
		}
		resource "aws_instance" "i" {
		  for_each      = { larger = "m6i.large", graviton = "c7gn.large", unknown = "mac2.metal" }
		  ami           = "ami-12345678"
		  instance_type = ["t3.micro", each.value][var.n]
		}
		resource "aws_sqs_queue" "generated" { name = [null, "named"][var.n] }
		resource "aws_rds_cluster" "blank" {
		  engine              = "aurora-postgresql"
		  monitoring_role_arn = ""
		}
		resource "aws_kinesis_stream" "s" {
		  name        = "s"
		  shard_count = 1 + var.n
		}
		resource "aws_sfn_state_machine" "m" {
		  role_arn   = "arn:aws:iam::123456789012:role/m"
		  definition = jsonencode({ Comment = var.n, StartAt = "a", States = { a = { Type = "Succeed" } } })
		}`})})
	tf.Apply()
	tf.SetVars(tfvars.Values{"n": 1})
	tf.Plan(
		expect.Action(`aws_dynamodb_table.t["tagged"]`, tfplan.Update), expect.Action(`aws_dynamodb_table.t["rekeyed"]`, tfplan.Replace),
		expect.Action(`aws_instance.i["larger"]`, tfplan.Update), expect.Action(`aws_instance.i["graviton"]`, tfplan.Replace),
		cannotTell(t, expect.NoReplace(`aws_instance.i["unknown"]`), "could not plan it offline (it calls an API for that)"),
		expect.Action("aws_sqs_queue.generated", tfplan.Replace), expect.NoChanges("aws_rds_cluster.blank"),
		expect.Action("aws_kinesis_stream.s", tfplan.Update), expect.Action("aws_sfn_state_machine.m", tfplan.Update),
	)
}
