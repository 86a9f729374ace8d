package tfplan

import (
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// readStatus sets Errored, Incomplete and Applyable. Not every engine states
// them, and none calls a -refresh-only plan incomplete.
func (p *Plan) readStatus(w *wireFile) {
	p.Errored = w.Errored
	p.Incomplete = w.Complete != nil && !*w.Complete || len(w.DeferredChanges) > 0 ||
		slices.ContainsFunc(p.resources, func(c *Change) bool { return c.Skipped })

	// Whoever gives the planned sources knows how the plan was made. For JSON alone that has to be inferred.
	if w.Complete == nil && !p.state && p.options.Tree == nil {
		p.Incomplete = p.Incomplete || p.leavesOutOutput(w)
		// These two versions save the plan of a failed run, and do not say so.
		if strings.HasPrefix(w.TerraformVersion, "1.4.") || strings.HasPrefix(w.TerraformVersion, "1.5.") {
			p.Errored = p.Errored || slices.ContainsFunc(w.Checks, wireChecks.stopsPlanning)
			p.Incomplete = p.Incomplete || p.leavesOutBlock()
			p.mayHaveFailed = p.Incomplete
		}
	}

	if w.Applyable != nil {
		p.Applyable = *w.Applyable
	} else {
		p.Applyable = !p.Errored && p.Summary() != Summary{}
	}
}

// stopsPlanning reports whether a condition failed that is not a mere check block.
func (w wireChecks) stopsPlanning() bool {
	return w.Address.Kind != "check" && (Status(w.Status) == StatusFail || Status(w.Status) == StatusError)
}

// leavesOutBlock reports whether a resource block that has neither count nor
// for_each, and so must have an instance, is missing from the plan.
func (c *content) leavesOutBlock() bool {
	planned := map[tfaddr.Address]bool{}
	for _, change := range c.resources {
		planned[change.Address.Block()] = true
	}
	if c.destroysAll() {
		return false
	}
	for address, block := range c.config().blocks() {
		if address.Mode == tfaddr.Managed && !block.repeated && !planned[address] {
			return true
		}
	}
	return false
}

// leavesOutOutput reports whether an output of the root module was not planned. Even an unchanged or null one is listed.
func (c *content) leavesOutOutput(w *wireFile) bool {
	for name := range c.config().root.Outputs {
		if _, planned := w.OutputChanges[name]; !planned {
			return !c.destroysAll()
		}
	}
	return false
}

// destroysAll reports whether the plan looks like one to destroy, which lists only what exists.
func (c *content) destroysAll() bool {
	return len(c.resources) > 0 && !slices.ContainsFunc(c.resources, func(change *Change) bool {
		return change.Remains() && change.Address.Mode != tfaddr.Data
	})
}
