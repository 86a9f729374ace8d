// Package bench measures tfrunner against Terratest. docs/performance.md gives the method.
package bench

import (
	"os"
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
