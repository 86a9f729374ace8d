package inputs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

func TestMisuse(t *testing.T) {
	t.Parallel()
	const (
		logs = `
variable "logs" { default = true }
variable "alarm" { default = false }
resource "a" "log" { count = var.logs ? 1 : 0 }
output "o" { value = var.alarm ? a.log[0].id : null }`
		topics = `
variable "queue" { default = false }
variable "topics" {
  default     = []
  description = "%s"
}
resource "a" "queue" { count = var.queue ? 1 : 0 }
output "o" { value = [for t in var.topics : a.queue[0].id] }`
		keys = `
variable "replica" { default = false }
variable "external" { default = false }
resource "a" "replica" { count = var.replica && !var.external ? 1 : 0 }
resource "a" "external" { count = var.external && !var.replica ? 1 : 0 }
output "o" { value = var.replica ? a.replica[0].id : null }`
		modes = `
variable "cluster" { default = false }
variable "global" { default = false }
variable "disabled" { default = false }
resource "a" "cluster" { count = var.cluster && !var.global && !var.disabled ? 1 : 0 }
resource "a" "global" { count = var.global && !var.disabled ? 1 : 0 }
output "o" { value = var.cluster ? a.cluster[0].id : null }`
		lists = `
variable "n" { default = 0 }
variable "arns" {
  type    = list(string)
  default = []
}
resource "a" "b" {
  count = max(var.n, length(var.arns))
  arn   = var.arns[count.index] }`
		subnets = `
variable "nat" { default = false }
variable "create" { default = true }
variable "ranges" { default = ["a"] }
variable "subnets" { default = [] }
resource "a" "subnet" { count = length(var.subnets) }
output "o" { value = `
		payer = `
variable "payer" {
  type    = map(string)
  default = { owner = null, who = "a" }
}
output "o" { value = var.payer.who }`
		sinks = `
variable "sinks" {
  type    = list(object({ name = string, archive = optional(bool, false), bucket = optional(string) }))
  default = []
}
output "o" { value = [for s in var.sinks : `
	)
	for _, c := range []struct{ module, input, want string }{
		{logs, `{logs = false, alarm = true}`, ""},
		{strings.Replace(logs, "default = false", "\ndefault = false\ndescription = \"Needs `logs`.\"\n", 1), `{logs = false, alarm = true}`, ""},
		{fmt.Sprintf(topics, "Give these only if var.queue is true."), `{topics = ["a"]}`, "the description of topics says that it goes with queue"},
		{fmt.Sprintf(topics, "What the queue listens to."), `{topics = ["a"]}`, ""},
		{keys, `{replica = true, external = true}`, "external and replica exclude each other"},
		{modes, `{cluster = true, global = true}`, "cluster and global exclude each other"},
		{modes, `{cluster = true, disabled = true}`, ""},
		{lists, `{n = 2, arns = ["a"]}`, "arns lacks what the rest of the input asks for"},
		{subnets + `var.nat ? var.subnets[0] : "" }`, `{nat = true}`, "subnets lacks what the rest of the input asks for"},
		{subnets + `var.nat ? var.ranges[0] : "" }`, `{nat = true, ranges = []}`, "ranges lacks what the rest of the input asks for"},
		{subnets + `var.create ? "" : var.ranges[0] }`, `{create = false, ranges = []}`, ""},
		{sinks + `s.archive ? "a/${s.bucket}" : ""] }`, `{sinks = [{name = "my-name", archive = true}]}`, "sinks.bucket lacks what the rest of the input asks for"},
		{sinks + `"a/${s.bucket}"] }`, `{sinks = [{name = "my-name"}]}`, ""},
		{`variable "name" { default = "a" }
output "o" { value = coalesce(var.name) }`, `{name = ""}`, "name is given no real value"},
		{`variable "zones" { default = ["a"] }
output "o" { value = var.zones[0] }`, `{zones = []}`, ""},
		{payer, `{payer = {owner = null}}`, "payer is given no real value"},
		{payer, `{payer = {owner = "a"}}`, ""},
		{`variable "enabled" {
  type    = bool
  default = null
}
output "o" { value = var.enabled == false ? 0 : [][0] }`, `{enabled = null}`, ""},
		{`variable "zones" { default = null }
output "o" { value = var.zones == null ? "" : var.zones[0] }`, `{zones = []}`, "zones is given no real value"},
		{strings.Replace(sinks, "default = []", "default = []\ndescription = \"Each must have a bucket.\"", 1) + `"a/${s.bucket}"] }`,
			`{sinks = [{name = "my-name"}]}`, "sinks.bucket lacks what the rest of the input asks for"},
		{`variable "create_role" { default = false }
variable "role_name" { default = null }
variable "role_path" { default = null }
output "o" { value = var.create_role ? "${var.role_path}/${var.role_name}" : "" }`, `{create_role = true}`, "role_path lacks what the rest of the input asks for"},
		{`variable "encrypt" { default = false }
variable "key" { default = null }
output "o" { value = var.encrypt ? var.key.id : "" }`, `{encrypt = true}`, ""},
	} {
		s := searchOf(t, strings.Replace(c.module, "index] }", "index]\n}", 1), 0)
		expr, _ := source.ParseExpression([]byte(c.input))
		value, _ := expr.Value(nil)
		in, place := Input(value.AsValueMap()), s.config.PlaceAt("main.tf", 1+strings.Count(c.module, "\n"))
		require.True(t, s.Forecast(in).Fails(place), c.input)
		assert.Equal(t, c.want, s.Misuse(in, place), c.input)
	}
}

func TestMisuseThatTheForecastCannotSee(t *testing.T) {
	t.Parallel()
	s := searchOf(t, `variable "context" {
  type    = any
  default = { enabled = true, stage = null }
}
resource "a" "label" { context = var.context }
output "o" { value = [var.context, a.label.enabled ? 1 : 0] }`, 0)
	place := s.config.PlaceAt("main.tf", 6)
	for input, want := range map[string]string{
		`{context = {enabled = null, stage = null}}`:  "context.enabled is given no real value",
		`{context = {enabled = false, stage = null}}`: "",
	} {
		expr, _ := source.ParseExpression([]byte(input))
		value, _ := expr.Value(nil)
		require.False(t, s.Forecast(value.AsValueMap()).Fails(place), input)
		assert.Equal(t, want, s.Misuse(value.AsValueMap(), place), input)
	}
}
