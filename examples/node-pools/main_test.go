package pools

import (
	"os"
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// TestMain keeps this repository's tests apart from the machine's settings. Yours need none.
func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
