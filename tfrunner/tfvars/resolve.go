package tfvars

import (
	"cmp"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
)

// A Module is a root module whose variables are to be resolved.
type Module struct {
	Dir      string // holds the configuration and the automatically loaded variable files; "" is the working directory
	OpenTofu bool   // also read .tofu files, as OpenTofu does
}

// Resolve gives each of the module's variables the value that Terraform would, given the
// environment, the module's own variable files and then the sources, of which the last wins.
// It does not evaluate validation blocks.
//
// Mistakes are reported together in an [*Error]. The Set is never nil: beside an error, it holds
// the variables that could be resolved and the secrets that were seen.
func Resolve(m Module, sources ...Source) (*Set, error) {
	set, err := vars.ResolveDir(cmp.Or(m.Dir, "."), m.OpenTofu, sources...)
	return (*Set)(set), err
}

// An Error holds every mistake that kept [Resolve] from succeeding, in its field Problems.
type Error = vars.Error

// A Problem is one mistake in a module's variables or their values. It never quotes a value or a source line. Its fields:
//
//	Variable string // "" if it concerns a whole source
//	Origin   Origin
//	Summary  string // as Terraform words it, where Terraform notices the mistake
//	Detail   string
type Problem = vars.Problem
