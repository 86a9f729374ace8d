package main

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

	assert.ErrorContains(t, checkArchive(artifact.Bytes()), "not a saved plan; unpack it first")
	assert.ErrorContains(t, checkArchive(artifact.Bytes()[:40]), "truncated or damaged")
}
