package tftest

import (
	"slices"
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfupgrade"
)

// Upgrade fails the test if the module in cfg.Dir breaks a caller of its old release, or if that cannot be told.
// It needs no account, and creates nothing. See [tfupgrade.Run].
func Upgrade(t testing.TB, cfg tfrunner.Config, o tfupgrade.Options) *tfupgrade.Result {
	t.Helper()
	result, err := tfupgrade.Run(t.Context(), cfg, o)
	if err != nil {
		t.Fatal(err)
	}
	message := result.String()
	for _, finding := range slices.Concat(result.Breaks, result.Violations, result.Doubts, result.Warnings, result.Changes) {
		message += "\n" + finding.String()
	}
	for _, caller := range result.Skipped {
		message += "\nThe old release fails for " + caller.String()
	}
	if result.Err() != nil {
		t.Error(message)
	} else {
		t.Log(message)
	}
	return result
}
