package tfrunner

import (
	"context"
	"encoding/json"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secretflow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// withholdSecrets learns the secrets that each diagnostic may quote, and withholds the text of one whose secrets cannot be learned.
// The state is nil if it cannot be read.
func (r *Runner) withholdSecrets(ctx context.Context, command string, raw []engine.Diagnostic, state *statefile.State) []engine.Diagnostic {
	if len(raw) == 0 || !slices.Contains([]string{"plan", "apply", "destroy", "test"}, command) {
		return raw // the others evaluate no secret
	}
	ifSensitive, ifInDoubt := secretflow.Unmasked, secretflow.Unmasked
	if r.sandbox != nil && r.sandbox.ProxiesAll() {
		ifSensitive, ifInDoubt = secretflow.Masked, secretflow.Doubtful // the proxy has seen it
	}

	guess := func(kind, typ, _ string) secretflow.Exposure {
		switch {
		case typ == "terraform_data":
			return secretflow.Public
		case kind == "ephemeral":
			return ifSensitive
		}
		return ifInDoubt
	}
	lookUp := func(kind, typ, name string) secretflow.Exposure {
		if kind == "ephemeral" || command == "destroy" { // a teardown starts no other command
			return guess(kind, typ, name)
		}
		marked, read := r.sensitiveAttributes(ctx)[kind+"."+typ]
		switch {
		case !read:
			return guess(kind, typ, name)
		case len(marked) == 0 || name != "" && !slices.Contains(marked, name):
			return secretflow.Fetched
		case kind == "resource" && state != nil:
			r.obs.hide(state.Strings(typ, marked)...) // older engines do not mark these in the state
			return secretflow.Masked
		}
		return ifSensitive
	}
	// Reading the schemas takes a process, so it is done only if a guess is not good enough.
	root := static.Root(r.tree, r.Vars().Render(tfvars.JSON))
	wary := secretflow.Tracer{Root: root, Hide: r.obs.hide, Attribute: guess}
	exact := secretflow.Tracer{Root: root, Hide: r.obs.hide, Attribute: lookUp}

	show := overlay(r.cfg.Env)[secretflow.ShowVariable] == "1"
	raw = slices.Clone(raw)
	for i, d := range raw {
		masked := func(argument string) bool { return r.isMaskedAlready(command, d.Address, argument) }
		if wary.Exposure(d, masked).Leaks() && exact.Exposure(d, masked).Leaks() && !show {
			raw[i] = secretflow.Withhold(d)
		}
	}
	return raw
}

// isMaskedAlready reports whether the value of an object's argument is in the plan or the state, with Terraform's marks.
func (r *Runner) isMaskedAlready(command, address, argument string) bool {
	if address == "" || argument == "provisioner" || argument == "connection" {
		return false
	}
	if command != "apply" || r.obs.plan == nil {
		return command == "destroy"
	}
	change, err := r.obs.plan.Resource(address)
	if err != nil {
		return false
	}
	value := change.After.At(argument)
	return !change.Remains() || value.IsKnown() && value.Kind() != tfplan.Null // a write-only argument is null there
}

// schemaMarks holds what the providers of one configuration mark as sensitive.
type schemaMarks struct {
	tree       *source.Tree
	attributes map[string][]string
}

// sensitiveAttributes returns the attributes that hold anything sensitive, by "resource.TYPE" or "data.TYPE".
// It is empty if the schemas cannot be read.
func (r *Runner) sensitiveAttributes(ctx context.Context) map[string][]string {
	if r.obs.marks.tree == r.tree {
		return r.obs.marks.attributes
	}
	attributes := map[string][]string{}
	var data []byte
	tf, err := r.ready(ctx)
	if err == nil {
		data, err = tf.Capture(ctx, tf.WithVars("providers", "schema", "-json")...)
	}
	var schemas tfjson.ProviderSchemas
	if err == nil && json.Unmarshal(data, &schemas) == nil {
		for _, provider := range schemas.Schemas {
			for kind, types := range map[string]map[string]*tfjson.Schema{"resource": provider.ResourceSchemas, "data": provider.DataSourceSchemas} {
				for typ, schema := range types {
					attributes[kind+"."+typ] = sensitiveNames(schema.Block.Attributes, schema.Block.NestedBlocks)
				}
			}
		}
	}
	if ctx.Err() == nil {
		r.obs.marks = schemaMarks{r.tree, attributes}
	}
	return attributes
}

func sensitiveNames(attributes map[string]*tfjson.SchemaAttribute, blocks map[string]*tfjson.SchemaBlockType) (names []string) {
	for name, a := range attributes {
		if a.Sensitive || a.AttributeNestedType != nil && sensitiveNames(a.AttributeNestedType.Attributes, nil) != nil {
			names = append(names, name)
		}
	}
	for name, b := range blocks {
		if sensitiveNames(b.Block.Attributes, b.Block.NestedBlocks) != nil {
			names = append(names, name)
		}
	}
	return names
}
