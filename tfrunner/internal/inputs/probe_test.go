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

func TestANumberOfThingsIsNoMoreThanThereAre(t *testing.T) {
	t.Parallel()
	s, most := searchOf(t, `
variable "number_of_arns" { default = 0 }
variable "arns" { default = [] }
resource "a" "b" {
  count = var.number_of_arns
  arn   = var.arns[count.index]
}`, 0), int64(0)
	for _, in := range s.take(30) {
		all := Input(s.base).With(in)
		number, _ := all["number_of_arns"].AsBigFloat().Int64()
		most = max(most, number)
		assert.LessOrEqual(t, int(number), all["arns"].LengthInt())
	}
	assert.Positive(t, most)
}
