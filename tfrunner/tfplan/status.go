package tfplan

import (
	"slices"
	"strings"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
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
		// These two versions save the plan of a failed run, and do not say so.
		hidesFailure := strings.HasPrefix(w.TerraformVersion, "1.4.") || strings.HasPrefix(w.TerraformVersion, "1.5.")
		p.Incomplete = p.Incomplete || p.leavesOutOutput(w) || (hidesFailure || p.options.Dir != "") && p.leavesOutBlock()
		if hidesFailure {
			p.Errored = p.Errored || slices.ContainsFunc(w.Checks, wireChecks.stopsPlanning)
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
// The JSON does not show OpenTofu's enabled, or for_each = toset([]), so the sources are asked if there are any.
func (p *Plan) leavesOutBlock() bool {
	c := p.content
	sources := sync.OnceValue(func() *source.Tree {
		tree, _ := p.loadSources(p.madeByTofu()) // the graph reports what is wrong with them
		return tree
	})
	planned := map[tfaddr.Address]bool{}
	for _, change := range c.resources {
		planned[change.Address.Block()] = true
	}
	if c.destroysAll() {
		return false
	}
	for address, block := range c.config().blocks() {
		if address.Mode == tfaddr.Managed && !block.repeated && !planned[address] && !isRepeated(sources(), address) {
			return true
		}
	}
	return false
}

// isRepeated reports whether a tree, which may be nil, lets a resource block have no instance.
func isRepeated(tree *source.Tree, block tfaddr.Address) bool {
	repeats := func(kind, name string) bool {
		b := tree.Resolve(source.Ref{Kind: kind, Name: name})
		return b != nil && b.Repetition() != nil
	}
	for _, call := range block.Module.Calls() {
		if tree == nil || repeats("module", call.Name) {
			return tree != nil
		}
		tree = tree.Calls[call.Name]
	}
	return tree != nil && repeats("resource", block.Type+"."+block.Name)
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
