package replica

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// SkipProvisioners takes out of the copy the provisioners of the resources whose providers pass the test.
// That of a mocked object would act on a real one of the same name.
func (r Replica) SkipProvisioners(tree *source.Tree, tofu bool, skips func(provider string) bool) error {
	for m := range tree.Modules() {
		blocks := m.ProvisionedOn(skips, tofu)
		if len(blocks) == 0 {
			continue
		}
		if !fspath.Contains(r.Top, m.Dir) {
			return fmt.Errorf("cannot skip the provisioners in %s, which is outside the sandbox; call that module by a relative path", m.Dir)
		}
		if err := editAgain(m.Dir, tofu, func(f *source.File, b *source.Block) []change {
			if !slices.ContainsFunc(blocks, func(other *source.Block) bool { return other.Type == b.Type && slices.Equal(other.Labels, b.Labels) }) {
				return nil
			}
			return drop(f, b, b.Type, "provisioner")
		}); err != nil {
			return err
		}
	}
	return nil
}

const reattach = "TF_REATTACH_PROVIDERS"

// DetachProvisioners edits each local-exec provisioner in the copy so that its command does not inherit
// TF_REATTACH_PROVIDERS. A Terraform that the command runs then starts providers of its own, as it would
// under plain Terraform. The edit may add lines; [InOriginalLines] takes them off again.
func (r Replica) DetachProvisioners(tree *source.Tree, tofu bool) error {
	for m := range tree.Modules() {
		if !slices.ContainsFunc(m.Blocks, func(b *source.Block) bool { return len(b.OfType("provisioner")) > 0 }) || !fspath.Contains(r.Top, m.Dir) {
			continue
		}
		if err := editAgain(m.Dir, tofu, func(f *source.File, b *source.Block) (changes []change) {
			for _, p := range b.OfType("provisioner") {
				if slices.Equal(p.Labels, []string{"local-exec"}) {
					changes = append(changes, detach(f, p)...)
				}
			}
			return changes
		}); err != nil {
			return err
		}
	}
	return nil
}

func detach(f *source.File, provisioner *source.Block) []change {
	env := provisioner.Attrs["environment"]
	if env == nil {
		return setArguments(f, provisioner, map[string]string{"environment": `{` + reattach + ` = ""}`})
	}
	at := env.Expr.Range()
	switch value := at.SliceBytes(f.Bytes); {
	case bytes.Contains(value, []byte(reattach)):
		return nil
	case !f.IsJSON():
		return []change{insert(at.Start.Byte, `merge({`+reattach+` = ""}, `), insert(env.Range.End.Byte, ")")}
	case bytes.HasPrefix(value, []byte(`"${`)) && bytes.HasSuffix(value, []byte(`}"`)):
		return []change{insert(at.Start.Byte+3, `merge({`+reattach+` = \"\"}, `), insert(at.End.Byte-2, ")")}
	case value[0] != '{':
		return nil
	case bytes.ContainsRune(value, '"'):
		return []change{insert(at.Start.Byte+1, `"`+reattach+`": "", `)}
	}
	return []change{insert(at.Start.Byte+1, `"`+reattach+`": ""`)}
}
