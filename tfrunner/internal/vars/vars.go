// Package vars has what a runner needs of package tfvars beyond its API.
package vars

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Resolve is [tfvars.Resolve] for a module that has been read. It searches dir for the variable files
// that Terraform loads by itself, unless dir is "". Origins in the module's directory are relative to it.
func Resolve(module *source.Module, dir string, sources ...tfvars.Source) (*tfvars.Set, error) {
	return bridge.ResolveLoaded.(func(*source.Module, string, []tfvars.Source) (*tfvars.Set, error))(module, dir, sources)
}

// FromGo returns a Go value as Terraform's, by the rules of [tfvars.Values]: slices become tuples, and maps and structs objects.
// The options adjust how it is encoded.
func FromGo(v any, options ...json.Options) (cty.Value, error) {
	return bridge.FromGo.(func(any, ...json.Options) (cty.Value, error))(v, options...)
}

// Snapshot returns sources that mean what the given ones do now, and share no Go value with them.
func Snapshot(sources []tfvars.Source) []tfvars.Source {
	copies := slices.Clone(sources)
	for i, s := range copies {
		copies[i] = bridge.SnapshotSource.(func(tfvars.Source) tfvars.Source)(s)
	}
	return copies
}

// SplitEphemeral renders a set as two JSON variable files. The second has the values of ephemeral
// variables, which must never be stored, and is nil if there are none. A null stays in the first.
func SplitEphemeral(set *tfvars.Set) (stored, ephemeral []byte) {
	return bridge.SplitEphemeral.(func(*tfvars.Set) ([]byte, []byte))(set)
}

// OnlyMissing reports whether nothing is wrong but that required variables have
// no value. That is no obstacle to applying a saved plan, which holds its own.
func OnlyMissing(e *tfvars.Error) bool {
	return !slices.ContainsFunc(e.Problems, func(p tfvars.Problem) bool { return p.Summary != "No value for required variable" })
}
