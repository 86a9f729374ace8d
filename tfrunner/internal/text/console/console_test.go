package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLine(t *testing.T) {
	t.Parallel()
	assert.Equal(t, `café 名 "\`, Line(`café 名 "\`))
	assert.Equal(t, `a\r\n\x1b[2J\u009b\u202e`+"\ufffd", Line("a\r\n\x1b[2J\u009b\u202e\xff"))
	assert.Equal(t, "a\nb\\rc", Lines("a\r\nb\rc"))
	assert.Equal(t, "a\n    b\\tc", Lines("a\n\t\tb\tc"))
}

func TestCut(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "abcd", Cut("abcd", 4))
	assert.Equal(t, "abc…", Cut("abcde", 4))
	assert.Equal(t, "名…", Cut("名名名", 4))
	assert.Equal(t, 5, Width("a名名"))
}

func TestExcerpt(t *testing.T) {
	t.Parallel()
	assert.Empty(t, Excerpt(""))
	assert.Len(t, Excerpt(strings.Repeat("a\n", 20)), 20)
	assert.Equal(t, []string{"a", "… and 1,980 more lines"}, Excerpt(strings.Repeat("a\n", 2000))[19:])
}
