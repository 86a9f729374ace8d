// Package suite knows the engine's test command: what a test file can do to the world, which files
// may run side by side, and how to read the command's output. The verdicts are always the engine's.
package suite

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
)

// Effects says what a test file can do outside the engine. Where its text leaves a doubt, they say the worse.
type Effects struct {
	Reads   bool // a run uses a real provider
	Writes  bool // a run applies on a real provider, or applies a provisioner, which no mock stops
	Imports bool // a run applies import blocks on a real provider

	// WritesRoot is like Writes, but only for runs of the root module and of modules that call it.
	WritesRoot bool
}

// Isolated reports whether the file can run beside any other.
func (e Effects) Isolated() bool { return !e.Reads && !e.Writes }

// Deployed returns a sign that a module is deployed which the file, whose effects are e, applies for real.
// It returns "" if there is none. The tree is the caller's own, since a copy has no state beside it.
func (e Effects) Deployed(tree *source.Tree, file *source.TestFile) string {
	if sign := guard.Deployed(tree.Module); e.WritesRoot && sign != "" {
		return sign
	}
	for _, run := range file.Runs {
		if target := tree.Target(run); e.Writes && run.Applies() && target != nil && target.Dir != tree.Dir {
			if sign := guard.Deployed(target.Module); sign != "" {
				return fmt.Sprintf("the one of run %q: %s", run.Name, sign)
			}
		}
	}
	return ""
}

// EffectsOf returns those of a file in the suite of tree, whose modules are installed.
// Mocked holds the addresses of the providers that are mocked for the whole sandbox.
func EffectsOf(tree *source.Tree, file *source.TestFile, tofu bool, mocked []string) Effects {
	var e Effects
	for _, run := range file.Runs {
		target := tree.Target(run)
		if target == nil {
			e.Reads, e.Writes = true, true
			continue
		}
		u := usage{tofu: tofu}
		u.visit(target, mocksOf(file, run))
		reads := slices.ContainsFunc(u.unmocked, func(address string) bool {
			others := slices.DeleteFunc(slices.Clone(u.mocked), func(other string) bool { return other == address })
			return guard.IsReal(address, slices.Concat(mocked, others))
		})
		writes := run.Applies() && (reads || u.provisions)
		e.Reads, e.Writes = e.Reads || reads, e.Writes || writes
		e.Imports = e.Imports || run.Applies() && reads && len(target.OfType("import")) > 0
		e.WritesRoot = e.WritesRoot || writes && slices.Contains(u.dirs, tree.Dir)
	}
	return e
}

// mocks tells which of a module's provider configurations, such as "aws" and "aws.east", are mocks.
type mocks map[string]bool

func mocksOf(file *source.TestFile, run source.Run) mocks {
	all := mocks{}
	for _, b := range file.OfType("mock_provider") {
		all[configuration(b)] = true
	}
	if run.Attrs["providers"] == nil {
		return all
	}
	return all.passedBy(run.Block)
}

// passedBy returns the mocks in the providers argument of a run or a module block, by their names in the module.
func (m mocks) passedBy(call *source.Block) mocks {
	passed := mocks{}
	if attr := call.Attrs["providers"]; attr != nil {
		pairs, _ := hcl.ExprMap(attr.Expr)
		for _, pair := range pairs {
			passed[source.ProviderReference(pair.Key)] = m[source.ProviderReference(pair.Value)]
		}
	}
	return passed
}

// configuration returns the name of a provider or mock_provider block, with its alias.
func configuration(b *source.Block) string {
	if alias := b.Literal("alias"); alias != "" {
		return b.Labels[0] + "." + alias
	}
	return b.Labels[0]
}

// A usage gathers what the modules of one run use.
type usage struct {
	tofu             bool
	mocked, unmocked []string // addresses of providers; one with several configurations may be in both
	provisions       bool
	dirs             []string
}

func (u *usage) visit(t *source.Tree, own mocks) {
	u.dirs = append(u.dirs, t.Dir)
	providers, _ := t.Providers(u.tofu) // one with an invalid source has no address, and counts as real
	for _, b := range t.TypedBlocks() {
		list := &u.unmocked
		if own[b.ProviderConfig()] {
			list = &u.mocked
		}
		if address := providers[b.ProviderName()].Address; !slices.Contains(*list, address) {
			*list = append(*list, address)
		}
		u.provisions = u.provisions || len(b.OfType("provisioner")) > 0
	}
	for _, call := range t.OfType("module") {
		child := t.Calls[call.Labels[0]]
		if child == nil {
			u.unmocked = append(u.unmocked, "")
			continue
		}
		below := u.inherited(own, providers, child.Module)
		maps.Copy(below, own.passedBy(call))
		for _, b := range child.OfType("provider") { // a test file cannot replace one that has settings
			if len(b.Blocks) > 0 || len(b.Attrs) > 1 || len(b.Attrs) == 1 && b.Attrs["alias"] == nil {
				delete(below, configuration(b))
			}
		}
		u.visit(child, below)
	}
}

// inherited returns the mocks that child inherits: the default configurations, by provider and not by name.
func (u *usage) inherited(own mocks, providers map[string]source.Provider, child *source.Module) mocks {
	byAddress := map[string]bool{}
	for name := range own {
		if p, declared := providers[name]; declared {
			byAddress[p.Address] = own[name]
		}
	}
	below := maps.Clone(own) // a module that does not use a provider passes it on
	ofChild, _ := child.Providers(u.tofu)
	for name, p := range ofChild {
		if _, declared := providers[name]; declared || !own[name] {
			below[name] = byAddress[p.Address]
		}
	}
	return below
}
