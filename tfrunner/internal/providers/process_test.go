//go:build unix

package providers

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/initcache"
)

func TestProviderThatCannotStart(t *testing.T) {
	t.Parallel()
	sockets := t.TempDir()
	_, err := Start(t.Context(), Options{
		Warm: true, SocketDir: sockets,
		Installed: []initcache.Provider{{Address: "example.test/a/b", Binary: "/missing/terraform-provider-b"}},
	})
	require.ErrorContains(t, err, "provider example.test/a/b")
	assert.ErrorContains(t, err, "no such file")
	left, _ := os.ReadDir(sockets)
	assert.Empty(t, left)
}

func TestStderrTail(t *testing.T) {
	t.Parallel()
	var w stderrTail
	for i := range 10_000 {
		fmt.Fprintln(&w, "line", i)
	}
	fmt.Fprint(&w, `{"@level":"debug","token":"secret"}`+"\n2020/01/02 03:04:05 [DEBUG] secret\nunfinished")
	assert.Regexp(t, `^line \d{4}\n(?s:.*)line 9999\nunfinished$`, w.String())

	fmt.Fprint(&w, "pan")
	fmt.Fprint(&w, "ic: why\n", strings.Repeat("frame\n", 10_000))
	assert.True(t, strings.HasPrefix(w.String(), "panic: why\nframe"))
	assert.Less(t, len(w.String()), 2*maxStderrTail)
}
