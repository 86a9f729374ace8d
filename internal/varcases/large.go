package varcases

import (
	"fmt"
	"strings"
)

// Large returns valid modules and variable files of ten times the usual size and more, for benchmarks.
func Large() []Case {
	const (
		tenMB = 10 << 20
		rule  = `object({ name = string, port = number, cidrs = list(string), tier = optional(string, "small") })`
		row   = `{ "name": "rule-%07[1]d", "port": %[1]d, "cidrs": ["10.0.0.0/8", "192.168.0.0/16"] }`
	)
	repeat := func(count int, format, separator string) string {
		parts := make([]string, count)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(parts, separator)
	}
	fill := func(format string) string { return repeat(tenMB/len(fmt.Sprintf(format+",\n", 99_999)), format, ",\n") }
	module := func(name, declaration, file, text string) Case {
		return Case{Name: name, Files: map[string]string{"main.tf": "variable \"v\" {\n" + declaration + "\n}\n", file: text}}
	}
	rows := fill(row)
	return []Case{
		{Name: "2000 variables", Files: map[string]string{
			"main.tf":          repeat(2000, "variable \"v%d\" {\n  type    = "+rule+"\n  default = null\n}\n", ""),
			"terraform.tfvars": repeat(2000, "v%[1]d = "+row+"\n", ""),
		}},
		module("10 MB list", "type = list("+rule+")", "terraform.tfvars", "v = ["+rows+"]\n"),
		module("10 MB list in JSON", "type = list("+rule+")", "terraform.tfvars.json", `{"v": [`+rows+"]}"),
		module("10 MB list of any", "type = list(any)", "terraform.tfvars", "v = ["+rows+"]\n"),
		module("10 MB set", "type = set("+rule+")", "terraform.tfvars", "v = ["+rows+"]\n"),
		module("10 MB secret map", "type = map(string)\nsensitive = true", "terraform.tfvars", "v = {"+fill(`key%07[1]d = "a-password-of-some-length-%07[1]d"`)+"}\n"),
		module("10 MB string", "type = string", "terraform.tfvars", `v = "`+strings.Repeat("QUJD", tenMB/4)+`"`),
	}
}
