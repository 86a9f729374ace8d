package terragrunt

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRemoteSources(t *testing.T) {
	t.Parallel()
	for from, want := range map[string]struct{ source, version, within string }{
		"git::https://example.com/a.git//b/c?ref=v1":  {"git::https://example.com/a.git//b/c?ref=v1", "", "b/c"},
		"git@example.com:a/b.git?ref=x//y":            {"git@example.com:a/b.git?ref=x//y", "", ""},
		"tfr:///acme/vpc/aws?version=1.2.3":           {"acme/vpc/aws", "1.2.3", ""},
		"tfr://example.com/acme/vpc/aws//b?version=1": {"example.com/acme/vpc/aws//b", "1", "b"},
	} {
		call := moduleCall(from)
		assert.Equal(t, want.source, call["source"])
		assert.Equal(t, want.version, call["version"], from)
		assert.Equal(t, want.within, subdirectory(from), from)
	}
}
