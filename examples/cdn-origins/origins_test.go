// Package cdnorigins shows how to test a module's validation blocks: a table of inputs, one Terraform process.
package cdnorigins

import (
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// with returns a good origin and then one with the given attribute changed.
func with(attribute string, value any) tfvars.Values {
	changed := map[string]any{"type": "ipaddr", "content": "192.0.2.10"}
	changed[attribute] = value
	return tfvars.Values{"origins": []any{map[string]any{"type": "domain", "content": "origin.example.com"}, changed}}
}

func TestOrigins(t *testing.T) {
	t.Parallel()
	cdn := tfrunner.Config{Dir: ".", Vars: []tfvars.Source{tfvars.Values{"domain": "www.example.com"}}}
	tftest.ValidateVars(t, cdn, []tftest.VarCase{
		{Name: "no origins", Vars: tfvars.Values{"origins": []any{}}, Rejected: "at least one origin"},
		{Name: "highest port", Vars: with("port", 65535)},
		{Name: "port too high", Vars: with("port", 65536), Rejected: "from 1 to 65535"},
		{Name: "lowest port", Vars: with("port", 1)},
		{Name: "port zero", Vars: with("port", 0), Rejected: "from 1 to 65535"},
		{Name: "fractional port", Vars: with("port", 80.5), Rejected: "whole number"},
		{Name: "port by name", Vars: with("port", "https"), Rejected: "a number is required"},
		{Name: "unknown type", Vars: with("type", "bucket"), Rejected: "ipaddr or domain"},
		{Name: "null type", Vars: with("type", nil), Rejected: "ipaddr or domain"},
		{Name: "address as a domain", Vars: with("type", "domain"), Rejected: "must be a domain name"},
		{Name: "domain as an address", Vars: with("content", "origin.example.com"), Rejected: "IPv4 address"},
		{Name: "octet too high", Vars: with("content", "192.0.2.256"), Rejected: "IPv4 address"},
		{Name: "standby", Vars: with("priority", 30)},
		{Name: "other priority", Vars: with("priority", 25), Rejected: "20 or 30"},
		{Name: "no weight", Vars: with("weight", 0)},
		{Name: "full weight", Vars: with("weight", 100)},
		{Name: "weight too high", Vars: with("weight", 101), Rejected: "from 0 to 100"},
		{Name: "negative weight", Vars: with("weight", -1), Rejected: "from 0 to 100"},
		{Name: "misspelt key", Vars: with("wieght", 5), Rejected: `did you mean "weight"?`},
	})
}
