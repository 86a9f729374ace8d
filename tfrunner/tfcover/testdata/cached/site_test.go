// Package cached is what TestGoTestCache runs.
package cached

import (
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

func TestSite(t *testing.T) { tftest.New(t, tfrunner.Config{Dir: "../site"}).Plan() }
