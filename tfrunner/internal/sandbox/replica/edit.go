package replica

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

const overrideSuffix = "_tfrunner_override.tf"

// backendFile is the override file that gives a copy its backend.
const backendFile = "zzz_state" + overrideSuffix

// foreignState lists the blocks that would put a sandbox's state elsewhere, or make it unreadable.
var foreignState = [][]string{
	{"terraform", "backend"}, {"terraform", "cloud"}, {"terraform", "state_store"},
	{"terraform", "encryption", "state"}, {"terraform", "encryption", "plan"},
}

// Isolate takes the backend, cloud and encryption blocks out of the copy of the root module.
func (r Replica) Isolate(root *source.Module) error {
	return rewrite(root, r.Dir, func(f *source.File) []byte { return f.Bytes }, foreignState...)
}

// WriteBackend gives the isolated root module in dir a backend.
func WriteBackend(dir, kind string, settings map[string]string) error {
	override := hclwrite.NewFile()
	backend := override.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("backend", []string{kind})
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		backend.Body().SetAttributeValue(name, cty.StringVal(settings[name]))
	}
	return os.WriteFile(filepath.Join(dir, backendFile), override.Bytes(), 0o600)
}

// RemoveBackend undoes [WriteBackend].
func RemoveBackend(dir string) error { return os.RemoveAll(filepath.Join(dir, backendFile)) }

// AllowDestroy edits the copy, whose configuration is tree, so that all of it can be destroyed. It lifts prevent_destroy
// and destroy = false, and drops the import blocks, which would bring back an object that teardown means to spare.
func (r Replica) AllowDestroy(tree *source.Tree) error {
	for m := range tree.Modules() {
		paths := [][]string{{"import"}}
		if m == tree.Module {
			paths = append(paths, foreignState...)
		} else if !fspath.Contains(r.Top, m.Dir) {
			continue
		}
		if err := rewrite(m, m.Dir, liftLifecycle, paths...); err != nil {
			return err
		}
	}
	return nil
}

// liftLifecycle edits the settings where they stand, since Terraform takes no destroy from an override file.
func liftLifecycle(f *source.File) []byte {
	text := f.Bytes
	for _, b := range slices.Backward(f.Blocks) {
		if b.Type != "resource" {
			continue
		}
		for _, lifecycle := range slices.Backward(b.OfType("lifecycle")) {
			lastFirst := func(a, b *hcl.Attribute) int { return b.Range.Start.Byte - a.Range.Start.Byte }
			for _, attr := range slices.SortedFunc(maps.Values(lifecycle.Attrs), lastFirst) {
				if at := attr.Expr.Range(); attr.Name == "prevent_destroy" || attr.Name == "destroy" {
					text = slices.Concat(text[:at.Start.Byte], strconv.AppendBool(nil, attr.Name == "destroy"), text[at.End.Byte:])
				}
			}
		}
	}
	return text
}

// rewrite writes into dir each of m's files that edit changes or that has a block at one of the given paths, without those blocks.
func rewrite(m *source.Module, dir string, edit func(*source.File) []byte, paths ...[]string) error {
	for _, f := range m.Files {
		if f.Name == backendFile {
			continue
		}
		text, err := edit(f), error(nil)
		if slices.ContainsFunc(paths, func(path []string) bool { return mayHave(f.Blocks, path) }) {
			drop := blankBlocks
			if strings.HasSuffix(f.Name, ".json") {
				drop = deleteMembers
			}
			text, err = drop(text, paths)
		}
		if err == nil && !bytes.Equal(text, f.Bytes) {
			err = atomicfile.Write(filepath.Join(dir, f.Name), text)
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
