package tfvars

import (
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

func init() {
	bridge.FromGo = fromGo
	bridge.ResolveLoaded = func(module *source.Module, dir string, sources []Source) (*Set, error) {
		return (&resolver{dir: dir, relative: true}).resolveAll(module, sources)
	}
	bridge.ForSuite = forSuite
	bridge.UnitSource = newUnitSource
	bridge.SnapshotSource = snapshot
	bridge.SplitEphemeral = (*Set).splitEphemeral
}
