package tfrunner

import "github.com/terraformrunner/terraform-runner/tfrunner/tfvars"

// Share returns cfg for use with many modules, or with several versions of one. A variable, mock or stub that
// a module does not use is then no error. After all have been planned, unused returns an error for those that none used.
func Share(cfg Config) (shared Config, unused func() error) {
	cfg.Vars, unused = tfvars.Share(cfg.Vars...)
	return cfg, unused
}
