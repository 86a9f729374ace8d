package tftest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyARealSubtestIsEnclosed(t *testing.T) {
	t.Parallel()
	type wrapper struct{ testing.TB }
	bind := func(t testing.TB) *binding { return &binding{test: t.Name(), within: lineage(t)} }
	var a, child, sibling *binding
	t.Run("a", func(t *testing.T) {
		a = bind(t)
		t.Run("c/d", func(t *testing.T) { child = bind(&wrapper{t}) })
	})
	t.Run("a/b", func(t *testing.T) { sibling = bind(t) })

	assert.True(t, a.encloses(a))
	assert.True(t, a.encloses(child))
	assert.True(t, bind(t).encloses(child))
	assert.False(t, a.encloses(sibling))
	assert.False(t, child.encloses(a))
}
