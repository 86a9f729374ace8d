package replica

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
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
		present, err := source.Load(m.Dir, tofu) // the copy may have been edited since the tree was read
		if err != nil {
			return err
		}
		for _, f := range present.Files {
			if !slices.ContainsFunc(f.Blocks, func(b *source.Block) bool { return isAmong(b.Type, b.Labels, blocks) }) {
				continue
			}
			text, err := withoutProvisioners(f, blocks)
			if err == nil {
				err = atomicfile.Write(filepath.Join(m.Dir, f.Name), text)
			}
			if err != nil {
				return fmt.Errorf("edit the copy of %s: %w", f.Name, err)
			}
		}
	}
	return nil
}

func isAmong(kind string, labels []string, blocks []*source.Block) bool {
	return slices.ContainsFunc(blocks, func(b *source.Block) bool { return b.Type == kind && slices.Equal(b.Labels, labels) })
}

func withoutProvisioners(f *source.File, blocks []*source.Block) ([]byte, error) {
	if strings.HasSuffix(f.Name, ".json") {
		var paths [][]string
		for _, b := range blocks {
			paths = append(paths, slices.Concat([]string{b.Type}, b.Labels, []string{"provisioner"}))
		}
		return deleteMembers(f.Bytes, paths)
	}
	file, diags := hclsyntax.ParseConfig(f.Bytes, "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	text := bytes.Clone(f.Bytes)
	for _, b := range file.Body.(*hclsyntax.Body).Blocks {
		if isAmong(b.Type, b.Labels, blocks) {
			blank(text, b.Body, []string{"provisioner"})
		}
	}
	return text, nil
}
