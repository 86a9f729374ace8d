//go:build unix

package guard

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestFileBehindALinkIsOutsideTheCopy(t *testing.T) {
	t.Parallel()
	outside, top := testenv.Files(t, map[string]string{"theirs": "", "dir/other": ""}), testenv.Files(t, map[string]string{"ours": ""})
	require.NoError(t, os.Symlink(filepath.Join(outside, "dir"), filepath.Join(top, "link")))
	files := Files{Top: top, Dir: top}
	for _, name := range []string{"link/other", "link/../theirs", top + "/link/../theirs"} {
		assert.ErrorContains(t, files.Check(name), "would overwrite", name)
	}
	assert.NoError(t, files.Check("ours"))
	assert.NoError(t, files.Check("link/free"))
}
