package tfrunner

import (
	"context"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/secretflow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// screened returns a command's diagnostics with the caller's line numbers, and without any text that masking cannot make safe.
// The state is nil if it cannot be read, and the file unless they are those of a test file.
func (r *Runner) screened(ctx context.Context, command string, raw []engine.Diagnostic, state *statefile.State, file *source.TestFile) []engine.Diagnostic {
	if raw = r.place.locate(raw); len(raw) == 0 || !slices.Contains([]string{"plan", "apply", "destroy", "test"}, command) {
		return raw // the others evaluate no secret
	}
	screen := secretflow.Screen{
		Root: r.scope(), TestFile: file, Env: overlay(r.cfg.Env), Hide: r.obs.hide,
		Proxied: r.place.proxiesAll(), State: state, Destroying: command == "destroy",
	}
	if !screen.Destroying { // which starts no other command
		screen.Marks = func() secretflow.Marks { return r.sensitiveAttributes(ctx) }
	}
	if command == "apply" {
		screen.Applied = r.obs.plan
	}
	return screen.Pass(raw)
}

func (r *Runner) scope() *eval.Scope { return eval.Root(r.tree, r.Vars().Render(tfvars.JSON)) }

// overmarked returns [secretflow.Overmarked] for the module, or nil if only the marks tell what providers call sensitive.
func (r *Runner) overmarked() func(tfaddr.Address, string) bool {
	if !r.place.proxiesAll() || r.tree == nil || r.tree.Suite != nil {
		return nil
	}
	return secretflow.Overmarked(r.scope())
}

// spareOvermarked is an option for parsing a plan.
func (r *Runner) spareOvermarked(o *planoption.Set) { o.Overmarked = r.overmarked() }

// hideSecretsIn masks those of a state from now on.
func (r *Runner) hideSecretsIn(state statefile.State) {
	overmarked := r.overmarked()
	r.obs.hide(state.SecretsExcept(func(address, attribute string) bool {
		object, err := tfaddr.Parse(address)
		return err == nil && overmarked != nil && overmarked(object, attribute)
	})...)
}

// schemaMarks holds what the providers of one configuration mark as sensitive.
type schemaMarks struct {
	tree       *source.Tree
	attributes secretflow.Marks
}

// sensitiveAttributes reads the providers' schemas, once for a configuration. It is empty if they cannot be read.
func (r *Runner) sensitiveAttributes(ctx context.Context) secretflow.Marks {
	if r.obs.marks.tree == r.tree {
		return r.obs.marks.attributes
	}
	var data []byte
	if tf, err := r.ready(ctx); err == nil {
		tf, done := r.place.forPlan(ctx, tf)
		defer done()
		data, _ = tf.Capture(ctx, tf.WithVars("providers", "schema", "-json")...)
	}
	attributes := secretflow.ParseMarks(data)
	if ctx.Err() == nil {
		r.obs.marks = schemaMarks{r.tree, attributes}
	}
	return attributes
}
