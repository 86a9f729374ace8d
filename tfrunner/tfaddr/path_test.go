package tfaddr_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

var paths = map[string]string{ // to how each is printed
	``:                           ``,
	`ingress[0].from_port`:       `ingress[0].from_port`,
	`ingress[*].cidr_blocks[1]`:  `ingress[*].cidr_blocks[1]`,
	`ingress.0`:                  `ingress["0"]`,
	`tags["Name"]`:               `tags.Name`,
	`tags["kubernetes.io/role"]`: `tags["kubernetes.io/role"]`,
	`[0]["a b"].名前`:              `[0]["a b"].名前`,
}

func TestParsePath(t *testing.T) {
	for text, want := range paths {
		path, err := tfaddr.ParsePath(text)
		require.NoError(t, err)
		assert.Equal(t, want, path.String())
	}
	path, err := tfaddr.ParsePath(`a[1]["b.c"]`)
	require.NoError(t, err)
	assert.Equal(t, tfaddr.Path{tfaddr.Name("a"), tfaddr.Index(1), tfaddr.Name("b.c")}, path)
}

func TestPathErrors(t *testing.T) {
	for text, want := range map[string]string{
		`tags.`:    "want a name at the end",
		`.tags`:    "want a name before `.tags`",
		`tags.a/b`: "unexpected `/b`: write such a key in brackets, as in tags[\"a/b\"]",
		`tags[a]`:  "want an index or a key in double quotes before `a]`",
	} {
		_, err := tfaddr.ParsePath(text)
		assert.EqualError(t, err, "path `"+text+"`: "+want)
	}
}

func FuzzParsePath(f *testing.F) {
	for text := range paths {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := tfaddr.ParsePath(text)
		if err != nil {
			return
		}
		again, err := tfaddr.ParsePath(path.String())
		require.NoError(t, err)
		require.Equal(t, path, again)
	})
}
