package sandbox

import (
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/locate"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/secretflow"
)

// screened readies the diagnostics of a command that the sandbox ran by itself, so that they need only be masked.
// The root is the copy's, as it is on disk, or nil if that cannot be read. It need not be the module that the owner has by now.
func (s *Sandbox) screened(root *eval.Scope, diags []engine.Diagnostic, destroying bool) []engine.Diagnostic {
	screen := secretflow.Screen{
		Root: root, Env: s.options.Env, Hide: s.options.Observer.Hide,
		Proxied: !s.entry.Record.Unjournaled && s.ProxiesAll(), Destroying: destroying,
	}
	if state, err := s.entry.State(); err == nil {
		s.options.Observer.Hide(state.Secrets()...)
		screen.State = &state
	}
	if diags = screen.Pass(diags); root == nil {
		return diags
	}
	for i, d := range diags {
		diags[i].Address, _ = locate.Subject(root.Tree, d)
	}
	return replica.InOriginalLines(root.Dir, diags)
}
