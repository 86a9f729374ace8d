package tfrunner_test

import (
	"os"
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
