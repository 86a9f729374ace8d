package mockset

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// anyRemoteState is the key of the outputs for remote states that have none of their own.
const anyRemoteState = "*"

var remoteState = mock.Type{Kind: mock.DataSource, Name: "terraform_remote_state"}

func isRemoteState(a tfaddr.Address) bool { return a.Mode == tfaddr.Data && a.Type == remoteState.Name }

// A remoteBlock is a terraform_remote_state block in one call of a module.
type remoteBlock struct {
	*source.Block
	module  *source.Module
	address tfaddr.Address
}

func remoteBlocks(tree *source.Tree) iter.Seq[remoteBlock] {
	return func(yield func(remoteBlock) bool) {
		for call := range tree.All() {
			for _, b := range call.OfType("data") {
				address := tfaddr.Address{Module: tfaddr.Module(strings.TrimSuffix(call.Prefix(), ".")), Mode: tfaddr.Data, Type: b.Labels[0], Name: b.Labels[1]}
				if isRemoteState(address) && !yield(remoteBlock{b, call.Module, address}) {
					return
				}
			}
		}
	}
}

func noteRemoteStates(usage *Usage, spec Spec, tree *source.Tree) {
	var present []string
	for b := range remoteBlocks(tree) {
		present = append(present, b.address.String())
	}
	for key := range spec.RemoteStates {
		address, _ := tfaddr.Parse(key)
		if key == anyRemoteState {
			usage.note("the stub for "+remoteState.Name+" has no effect", item{used: present != nil})
		} else {
			usage.note("the stub for "+key+" has no effect", item{used: slices.Contains(present, address.Block().String()), hint: suggest.Hint(key, present)})
		}
	}
}

// stubRemoteStates returns, by module and name, the arguments that point each stubbed remote state at a file that it writes into dir.
func (s *Set) stubRemoteStates(tree *source.Tree, dir string) (map[*source.Module]map[string]map[string]string, error) {
	outputs := map[string]map[string]any{}
	for _, spec := range s.specs {
		maps.Copy(outputs, spec.RemoteStates)
	}
	arguments, paths := map[*source.Module]map[string]map[string]string{}, map[*source.Block]string{}
	for b := range remoteBlocks(tree) {
		path, err := b.pathExpression(outputs, dir)
		if path == "" && err == nil && s.mocksAll() && b.isOverriddenIn(tree.Suite) { // any other file then finds no outputs
			path, err = b.pathExpression(map[string]map[string]any{anyRemoteState: {}}, dir)
		}
		earlier, again := paths[b.Block]
		switch paths[b.Block] = path; {
		case err != nil:
			return nil, fmt.Errorf("stub for %s: %w", b.address, err)
		case again && earlier != path:
			return nil, fmt.Errorf("stub for %s: its module is called more than once, and every call must get the same outputs", b.address)
		case path == "" && s.mocksAll() && b.Literal("backend") != "local":
			return nil, fmt.Errorf("%s would read a real state, though all is to be mocked; stub it: "+
				"override_data {\n  target = %[1]s\n  values = { outputs = { ... } }\n}", b.address)
		case path != "" && !again:
			if arguments[b.module] == nil {
				arguments[b.module] = map[string]map[string]string{}
			}
			arguments[b.module][b.Labels[1]] = map[string]string{"backend": `"local"`, "workspace": "null", "config": "{ path = " + path + " }"}
		}
	}
	return arguments, nil
}

// isOverriddenIn reports whether a test file gives outputs to a remote state of the block's name. There may be no suite.
func (b remoteBlock) isOverriddenIn(suite *source.Suite) bool {
	return suite != nil && slices.ContainsFunc(suite.Files, func(f *source.TestFile) bool {
		for attr := range f.AllAttrs() {
			steps, _ := hcl.AbsTraversalForExpr(attr.Expr)
			target, _ := tfaddr.Parse(string(hclwrite.TokensForTraversal(steps).Bytes()))
			if attr.Name == "target" && isRemoteState(target) && target.Name == b.address.Name {
				return true
			}
		}
		return false
	})
}

// pathExpression returns the HCL for the file that holds the block's outputs, or "" if it has no stub.
func (b remoteBlock) pathExpression(outputs map[string]map[string]any, dir string) (string, error) {
	var forAll string
	var byKey []string
	for _, key := range slices.Sorted(maps.Keys(outputs)) { // anyRemoteState first
		address, _ := tfaddr.Parse(key)
		if key != anyRemoteState && address.Block() != b.address {
			continue
		} else if address.Module != address.Module.Block() {
			return "", fmt.Errorf("%s names one instance of a module; leave out the module's key", key)
		}
		path, err := writeState(outputs[key], dir)
		if err != nil {
			return "", err
		}
		if name, named := address.Key.Name(); named {
			byKey = append(byKey, hclText(cty.StringVal(name))+" = "+hclText(path))
		} else if index, indexed := address.Key.Index(); indexed {
			byKey = append(byKey, fmt.Sprint(index, " = ", hclText(path)))
		} else {
			forAll = hclText(path)
		}
	}
	key := "each.key"
	if b.Attrs["for_each"] == nil {
		key = "count.index"
	}
	switch {
	case len(byKey) == 0:
		return forAll, nil
	case b.Attrs["for_each"] == nil && b.Attrs["count"] == nil:
		return "", fmt.Errorf("the block has no count or for_each, so its address has no key")
	case forAll == "":
		return fmt.Sprintf("{ %s }[%s]", strings.Join(byKey, ", "), key), nil
	default:
		return fmt.Sprintf("lookup({ %s }, %s, %s)", strings.Join(byKey, ", "), key, forAll), nil
	}
}

// writeState writes a state that has only outputs, under a name that follows from them, and returns its path.
func writeState(outputs map[string]any, dir string) (cty.Value, error) {
	object, err := mock.FromGo(outputs)
	if err != nil {
		return cty.NilVal, err
	}
	typed := map[string]json.RawMessage{}
	for name, value := range object.AsValueMap() {
		if value.Type() == cty.DynamicPseudoType {
			value = cty.NullVal(cty.String)
		}
		if typed[name], err = ctyjson.Marshal(value, cty.DynamicPseudoType); err != nil { // as {"value": ..., "type": ...}
			return cty.NilVal, err
		}
	}
	state, err := json.Marshal(map[string]any{"version": 4, "terraform_version": "1.0.0", "outputs": typed})
	if err != nil {
		return cty.NilVal, err
	}
	path := filepath.Join(dir, fmt.Sprintf("remote-%.8x.tfstate", sha256.Sum256(state)))
	return cty.StringVal(filepath.ToSlash(path)), os.WriteFile(path, state, 0o600)
}

func hclText(v cty.Value) string { return string(hclwrite.TokensForValue(v).Bytes()) }
