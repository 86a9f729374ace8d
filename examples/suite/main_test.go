package suite

import (
	"os"
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// This keeps the repository's tests off the network and out of the user's cache. Yours need no TestMain.
func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
