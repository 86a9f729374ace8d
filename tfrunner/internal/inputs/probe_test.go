package inputs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/zclconf/go-cty/cty"
)

func TestProbesHideOnlyWhatACallerWould(t *testing.T) {
	t.Parallel()
	var arguments []string
	for _, p := range searchOf(t, `
variable "create" { default = false }
variable "names" { default = ["a"] }
variable "account_ids" { default = ["1"] }
variable "subnet_ids" { default = ["a"] }
variable "vpc_id" { default = "vpc-1" }
variable "users" {
  type    = list(object({ name = string, password = string }))
  default = []
}
resource "a" "names" { for_each = toset(concat(var.names, var.account_ids)) }
resource "a" "subnets" { count = length(var.subnet_ids) }
resource "a" "vpc" { count = var.create && var.vpc_id != "" ? 1 : 0 }
resource "a" "same" { count = var.create && var.vpc_id == null ? 1 : 0 }
resource "a" "users" { for_each = { for u in var.users : u.name => u } }`, 0).Probes() {
		arguments = append(arguments, p.Argument)
		assert.Equal(t, p.Argument[0] == 'v', p.SetsAny([]string{"create"}), p.Argument)
	}
	assert.Equal(t, []string{`users = [{ name = "my-name", password = sensitive("Example-Passw0rd-1") }]`, "vpc_id = " + Later}, arguments)
}

func TestALimitOfMillionsIsNoCount(t *testing.T) {
	t.Parallel()
	limit, tried := cty.NumberIntVal(10_000_000), false
	for _, in := range searchOf(t, `
variable "on" { default = false }
variable "n" { default = 1 }
resource "a" "many" { count = var.on ? var.n : 0 }
resource "a" "guard" {
  lifecycle {
    precondition {
      condition     = var.n <= 10000000
      error_message = "Too many."
    }
  }
}`, 0).take(100) {
		if in.SetsAny([]string{"n"}) && in["n"].RawEquals(limit) {
			tried = true
			assert.NotContains(t, in, "on")
		}
	}
	assert.True(t, tried)
}

func TestProbesSpareNamesAndCountsThatACallerCanSettle(t *testing.T) {
	t.Parallel()
	assert.Empty(t, searchOf(t, `
variable "view_id" { default = "a" }
variable "group_id" { default = "a" }
variable "create_group" {
  type    = bool
  default = null
}
variable "ami_id" { default = "a" }
variable "hosted_zone_id" { default = "a" }
variable "table_id" {
  description = "Deprecated: use tables."
  default     = "a"
}
variable "role" {
  type    = object({ policy_arn = optional(string), attach = optional(bool) })
  default = {}
}
resource "a" "looked_up" { count = var.ami_id == "" && var.hosted_zone_id == "" && var.table_id == "" ? 1 : 0 }
resource "a" "attached" { count = (var.role.attach != null ? var.role.attach : var.role.policy_arn != null) ? 1 : 0 }
resource "cloud_table" "this" {
  count    = var.view_id != "" ? 1 : 0
  table_id = var.view_id
}
resource "a" "group" { count = (var.create_group != null ? var.create_group : var.group_id == "") ? 1 : 0 }`, 0).Probes())
}
