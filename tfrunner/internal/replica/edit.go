package replica

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
)

const overrideSuffix = "_tfrunner_override.tf"

// Isolate makes the copy of the root module keep its state, in clear, in the file at statePath,
// whatever its backend, cloud and encryption blocks say.
func (r Replica) Isolate(root *source.Module, statePath string) error {
	relative, err := filepath.Rel(r.Dir, statePath)
	if err != nil {
		return err
	}
	override := hclwrite.NewFile()
	backend := override.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("backend", []string{"local"})
	backend.Body().SetAttributeValue("path", cty.StringVal(filepath.ToSlash(relative)))
	if err := writeFile(filepath.Join(r.Dir, overrideName(root, "state")), override.Bytes()); err != nil {
		return err
	}
	return rewrite(root, r.Dir, encryptionBlocks...)
}

var encryptionBlocks = [][]string{{"terraform", "encryption", "state"}, {"terraform", "encryption", "plan"}}

// WriteTeardown writes under overlay the files that, once copied over Top, let the copy be destroyed:
// overrides that lift prevent_destroy, and the root module without its import blocks, which would
// bring back into the state an object that teardown means to spare.
func (r Replica) WriteTeardown(tree *source.Tree, overlay string) error {
	place := func(m *source.Module) string { return filepath.Join(overlay, m.Dir[len(r.Top):]) }
	for m := range tree.Modules() {
		lifted := liftPreventDestroy(m)
		if len(lifted) == 0 {
			continue
		}
		if !contains(r.Top, m.Dir) {
			return fmt.Errorf("cannot lift prevent_destroy in %s, which is outside the sandbox; call that module by a relative path", m.Dir)
		}
		if err := writeFile(filepath.Join(place(m), overrideName(m, "teardown")), lifted); err != nil {
			return err
		}
	}
	return rewrite(tree.Module, place(tree.Module), append([][]string{{"import"}}, encryptionBlocks...)...)
}

func liftPreventDestroy(m *source.Module) []byte {
	override := hclwrite.NewFile()
	for _, resource := range m.OfType("resource") {
		if slices.ContainsFunc(resource.OfType("lifecycle"), func(b *source.Block) bool { return b.Attrs["prevent_destroy"] != nil }) {
			lifecycle := override.Body().AppendNewBlock("resource", resource.Labels).Body().AppendNewBlock("lifecycle", nil)
			lifecycle.Body().SetAttributeValue("prevent_destroy", cty.False)
		}
	}
	return override.Bytes()
}

// overrideName returns a name that sorts after each of m's override files, and so has the last word.
func overrideName(m *source.Module, purpose string) string {
	name := "zzz_" + purpose + overrideSuffix
	for _, f := range m.Files {
		if f.Override && f.Name >= name {
			name = f.Name + "_" + purpose + overrideSuffix
		}
	}
	return name
}

// rewrite writes into dir each of m's files that has a block at one of the given paths, without those blocks.
func rewrite(m *source.Module, dir string, paths ...[]string) error {
	for _, f := range m.Files {
		if !slices.ContainsFunc(paths, func(path []string) bool { return mayHave(f.Blocks, path) }) {
			continue
		}
		drop := blankBlocks
		if strings.HasSuffix(f.Name, ".json") {
			drop = deleteMembers
		}
		text, err := drop(f.Bytes, paths)
		if err == nil {
			err = writeFile(filepath.Join(dir, f.Name), text)
		}
		if err != nil {
			return fmt.Errorf("edit the copy of %s: %w", f.Name, err)
		}
	}
	return nil
}

func mayHave(blocks []*source.Block, path []string) bool {
	return slices.ContainsFunc(blocks, func(b *source.Block) bool {
		return b.Type == path[0] && (len(path) == 1 || b.Attrs[path[1]] != nil || mayHave(b.Blocks, path[1:]))
	})
}

// blankBlocks overwrites blocks with spaces, so that diagnostics keep their line numbers.
func blankBlocks(src []byte, paths [][]string) ([]byte, error) {
	file, diags := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	text := bytes.Clone(src)
	for _, path := range paths {
		blank(text, file.Body.(*hclsyntax.Body), path)
	}
	return text, nil
}

func blank(text []byte, body *hclsyntax.Body, path []string) {
	for _, block := range body.Blocks {
		switch {
		case block.Type != path[0]:
		case len(path) > 1:
			blank(text, block.Body, path[1:])
		default:
			for i := block.Range().Start.Byte; i < block.Range().End.Byte; i++ {
				if text[i] != '\n' {
					text[i] = ' '
				}
			}
		}
	}
}

func deleteMembers(src []byte, paths [][]string) ([]byte, error) {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(src))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	for _, path := range paths {
		deleteMember(document, path)
	}
	return json.MarshalIndent(document, "", "  ")
}

func deleteMember(node any, path []string) {
	switch node := node.(type) {
	case []any:
		for _, element := range node {
			deleteMember(element, path)
		}
	case map[string]any:
		if len(path) == 1 {
			delete(node, path[0])
		} else {
			deleteMember(node[path[0]], path[1:])
		}
	}
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
