package sandbox

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStateIsServedOnlyWithThePassword(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	s, err := serveState(path, func() {})
	require.NoError(t, err)
	defer s.server.Close()
	status := func(method, password string) int {
		request, err := http.NewRequestWithContext(t.Context(), method, s.settings()["address"], strings.NewReader("saved"))
		require.NoError(t, err)
		request.SetBasicAuth("tfrunner", password)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}

	assert.Equal(t, http.StatusUnauthorized, status(http.MethodPost, "guess"))
	assert.Equal(t, http.StatusForbidden, status(http.MethodGet, s.password), "a missing state is not an empty one")
	assert.Equal(t, http.StatusOK, status(http.MethodPost, s.password))
	assert.Equal(t, http.StatusUnauthorized, status(http.MethodGet, ""))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "saved", string(data))
}
