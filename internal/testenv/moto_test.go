package testenv_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestMotoAnswers(t *testing.T) {
	t.Parallel()
	response, err := http.Get(testenv.StartMoto(t).URL + "/moto-api/data.json")
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusOK, response.StatusCode)
}
