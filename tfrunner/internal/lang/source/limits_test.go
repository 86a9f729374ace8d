package source

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLongChainsOfOperatorsAreRefused(t *testing.T) {
	for _, chain := range []string{
		strings.Repeat("!", 200_000) + "true", strings.Repeat("f(1, 2) + ", 11_000) + "1", strings.Repeat("a ? b : ", 11_000) + "c",
		"a" + strings.Repeat("[b]", 11_000), "(" + strings.Repeat("-\n", 110_000) + "1)", `"${` + strings.Repeat("1 == ", 11_000) + `1}"`,
	} {
		_, diags := Parse("main.tf", []byte("a = 1\nb = "+chain))
		assert.ErrorContains(t, diags, "The limit is 10000 operators", "%.20s", chain)
	}
	_, diags := Parse("main.tf.json", []byte(`{"a": "${`+strings.Repeat("!", 11_000)+`true}"}`))
	assert.ErrorContains(t, diags, "The limit is 10000 operators")

	for _, many := range []string{`"` + strings.Repeat("+/", 20_000) + `"`, "[" + strings.Repeat("-1, ", 11_000) + "]", "1 # " + strings.Repeat("-", 11_000)} {
		_, diags := Parse("main.tf", []byte("b = "+many))
		assert.Empty(t, diags, "%.20s", many)
	}
}
