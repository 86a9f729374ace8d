package savedplan

import (
	"archive/zip"
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOtherArchivesAreNamed(t *testing.T) {
	t.Parallel()
	var artifact bytes.Buffer
	archive := zip.NewWriter(&artifact)
	_, err := archive.Create("tfplan")
	require.NoError(t, err)
	require.NoError(t, archive.Close())

	_, err = Open(artifact.Bytes())
	assert.ErrorContains(t, err, "not a saved plan; unpack it first")
	_, err = Open(artifact.Bytes()[:40])
	assert.ErrorContains(t, err, "truncated or damaged")
}
