package secretflow

import (
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Screen makes the diagnostics of one command safe to show, once they are masked.
type Screen struct {
	// Root is the module that the command ran. If it is nil, nothing can be traced and every text is withheld.
	Root *static.Scope
	// Env is the caller's environment, which may turn withholding off.
	Env map[string]string
	// Hide is given each secret that is worked out.
	Hide func(secrets ...string)

	// Proxied says that the secrets in all providers' answers are known.
	Proxied bool
	// Marks reads the providers' schemas, which takes a process. It may be nil, and is called only if a guess is not good enough.
	Marks func() Marks
	// State is nil if it cannot be read.
	State *statefile.State

	// The secrets among an object's arguments are known if the command applied this plan, or destroyed what State holds.
	Applied    *tfplan.Plan
	Destroying bool
}

// Pass learns the secrets that each diagnostic may quote, and withholds the text of one whose secrets cannot be learned.
func (s Screen) Pass(diags []engine.Diagnostic) []engine.Diagnostic {
	wary := tracer{root: s.Root, hide: s.Hide, provided: s.guess}
	exact := tracer{root: s.Root, hide: s.Hide, provided: s.lookUp}
	stored := s.storedArguments()

	diags = slices.Clone(diags)
	for i, d := range diags {
		known := func(argument string) bool {
			return argument != "provisioner" && argument != "connection" && stored(d.Address, argument)
		}
		if wary.exposure(d, known).leaks() && exact.exposure(d, known).leaks() && s.Env[showVariable] != "1" {
			diags[i] = withhold(d)
		}
	}
	return diags
}

// storedArguments returns a test of whether the value of an object's argument is in the plan or the state, with Terraform's marks.
func (s Screen) storedArguments() func(address, argument string) bool {
	inState := map[string]bool{}
	if s.Destroying && s.State != nil {
		for _, o := range s.State.Objects() {
			inState[o.Address] = true
		}
	}
	return func(address, argument string) bool {
		if s.Applied == nil || address == "" {
			return inState[address]
		}
		change, err := s.Applied.Resource(address)
		if err != nil {
			return false
		}
		value := change.After.At(argument)
		return !change.Remains() || value.IsKnown() && value.Kind() != tfplan.Null // a write-only argument is null there
	}
}

// guess gives the exposure of what a provider fills in, without its schema.
func (s Screen) guess(kind, typ, _ string) exposure {
	switch {
	case typ == "terraform_data":
		return public
	case kind == "ephemeral" || !s.Proxied:
		return s.sensitive()
	}
	return doubtful
}

// lookUp is guess with the schema, if that can be read.
func (s Screen) lookUp(kind, typ, name string) exposure {
	if kind == "ephemeral" || s.Marks == nil {
		return s.guess(kind, typ, name)
	}
	marked, read := s.Marks()[kind+"."+typ]
	switch {
	case !read:
		return s.guess(kind, typ, name)
	case len(marked) == 0 || name != "" && !slices.Contains(marked, name):
		return fetched
	case kind == "resource" && s.State != nil:
		s.Hide(s.State.Strings(typ, marked)...) // older engines do not mark these in the state
		return masked
	}
	return s.sensitive()
}

// sensitive gives the exposure of what a provider calls sensitive.
func (s Screen) sensitive() exposure {
	if s.Proxied {
		return masked
	}
	return unmasked
}
