package kubernetes

import (
	"os"
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// This keeps the repository's tests off the network and out of the user's cache. Yours need no TestMain.
func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// cluster starts an API server on loopback, and returns the environment that names it.
func cluster(t *testing.T) map[string]string { return testenv.StartKubernetes(t).Env() }
