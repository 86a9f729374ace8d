package tfrunner

import (
	"errors"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Share returns cfg for use with many modules, or with several versions of one. A variable, mock or stub that
// a module does not use is then no error. After all have been planned, unused returns an error for those that none used.
func Share(cfg Config) (shared Config, unused func() error) {
	vars, unusedVars := tfvars.Share(cfg.Vars...)
	usage := mockset.NewUsage()
	cfg.Vars, cfg.Mocks = vars, slices.Clone(cfg.Mocks)
	for i := range cfg.Mocks {
		cfg.Mocks[i].shared = usage
	}
	return cfg, func() error { return errors.Join(unusedVars(), usage.Unused("none of the modules uses it")) }
}
