// Package secretflow tells whether a diagnostic may quote a secret that cannot be masked.
//
// Masking works on known values, and Terraform alone knows what a function makes of a secret. This package
// computes none. It asks where the quoted values come from, and withholds the text unless each secret among
// them is known and arrives in a form that masking finds.
package secretflow

import (
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Screen makes the diagnostics of one command safe to show, once they are masked.
type Screen struct {
	// Root is the module that the command ran. If it is nil, nothing can be traced and every text is withheld.
	Root *eval.Scope
	// TestFile is the one whose run the diagnostics are from, if they are.
	TestFile *source.TestFile
	// Env is the caller's environment, which may turn withholding off.
	Env map[string]string
	// Hide is given each secret that is found. Those of the root module's sensitive variables must be known already.
	Hide func(secrets ...string)

	// Proxied says that the secrets in all providers' answers are known.
	Proxied bool
	// Schemas reads those of the providers, which takes a process. It may be nil, and is called only if the answer depends on it.
	Schemas func() schema.Listing
	// State is nil if it cannot be read.
	State *statefile.State

	// The secrets among an object's arguments are known if the command applied this plan, or destroyed what State holds.
	Applied    *tfplan.Plan
	Destroying bool
}

// Pass learns the secrets that each diagnostic may quote, and withholds the text of one whose secrets cannot be learned.
func (s Screen) Pass(diags []engine.Diagnostic) []engine.Diagnostic {
	stored := s.storedArguments()
	if s.Root != nil {
		s.hideProviderSettings()
		if s.Root.Suite != nil {
			tree, suite := *s.Root.Tree, *s.Root.Suite
			if tree.Suite = &suite; s.TestFile != nil {
				suite.Files = []*source.TestFile{s.TestFile}
			}
			s.Root = eval.Root(&tree) // each run has variables of its own
		}
	}
	diags = slices.Clone(diags)
	for i, d := range diags {
		safe := func(mayLeak func(*judge, engine.Diagnostic) bool) bool {
			j := &judge{Screen: s, stored: stored}
			if s.Root == nil || mayLeak(j, d) {
				return s.Env[showVariable] == "1"
			}
			s.Hide(j.found...)
			return true
		}
		mayLeak := func(j *judge, d engine.Diagnostic) (holdsShort bool) {
			diags[i], holdsShort = s.withoutRemnants(d)
			return holdsShort || j.mayLeak(d)
		}
		if !slices.Contains(quotesNothing, d.Summary) && !safe(mayLeak) {
			diags[i] = withhold(d)
		} else if d.Values != "" && !safe((*judge).valuesMayLeak) {
			diags[i].Detail = strings.Replace(diags[i].Detail, d.Values, "\nThe values are withheld, because they may hold a sensitive one.", 1)
		}
	}
	return diags
}

// hideProviderSettings hides the secrets that can be told in provider blocks, since any error of a provider may quote those.
func (s Screen) hideProviderSettings() {
	for scope := range s.Root.Scopes() {
		for _, provider := range scope.OfType("provider") {
			for attr := range provider.AllAttrs() {
				j, value := judge{Screen: s}, scope.Value(attr.Expr)
				if value.IsWhollyKnown() && j.leaks(flow.Reads(flow.Site{Scope: scope, Block: provider}, attr.Expr, nil)) {
					j.found = eval.Strings(value)
				}
				s.Hide(j.found...)
			}
		}
	}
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
