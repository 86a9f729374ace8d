package graph_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/graph"
)

func TestRef(t *testing.T) {
	for traversal, want := range map[string]string{
		"aws_subnet.app[0].id":      "aws_subnet.app",
		"resource.aws_vpc.main.id":  "aws_vpc.main",
		`data.aws_ami.base["a"].id`: "data.aws_ami.base",
		"ephemeral.a.b.c":           "ephemeral.a.b",
		`local.tags["a.b"]`:         "local.tags",
		"module.net":                "module.net",
		"module.net[0]":             "module.net",
		"module.net.id[0].x":        "module.net.id",
		`module.net["a\"].b"].id.x`: "module.net.id",
		`module.net[0]["id"]`:       "module.net",
		"count.index":               "",
		"self.id":                   "",
		"word":                      "",
		"word[0].x":                 "",
		"data.aws_ami":              "",
		"module":                    "",
		`module.net["`:              "module.net",
		"":                          "",
	} {
		assert.Equal(t, want, graph.Ref(traversal), traversal)
	}
}
