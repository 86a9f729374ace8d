package providers

import (
	"errors"
	"io/fs"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
)

// blockKinds gives, for each map of types in a schema, the block that uses them.
var blockKinds = map[protowire.Number]string{
	wire.SchemaResources:   "resource",
	wire.SchemaDataSources: "data",
	wire.SchemaEphemerals:  "ephemeral",
	wire.SchemaLists:       "list",
	wire.SchemaActions:     "action",
}

type typeName struct{ kind, name string }

// A usage tells which types Terraform may need a schema for. A nil usage stands for all.
type usage struct {
	names    map[string]bool       // of any kind and provider; too many do no harm
	expected map[string][]typeName // by the address of the provider that blocks expect to have them
}

// usageOf returns the types that a configuration names.
func usageOf(tree *source.Tree, tofu bool) *usage {
	if tree == nil {
		return nil
	}
	for t := range tree.All() {
		for _, call := range t.Calls {
			if call == nil {
				return nil
			}
		}
	}
	u := &usage{names: map[string]bool{}, expected: map[string][]typeName{}}
	for m := range tree.Modules() {
		providers, _ := m.Providers(tofu) // an invalid source is for Terraform to report
		for _, b := range m.TypedBlocks() {
			address := providers[b.ProviderName()].Address
			u.names[b.Labels[0]] = true
			u.expected[address] = append(u.expected[address], typeName{b.Type, b.Labels[0]})
		}
		for _, b := range m.Blocks {
			for _, mock := range b.OfType("mock_provider") { // of a test file
				u.addMocked(mock)
			}
			if b.Type == "moved" || b.Type == "removed" || b.Type == "import" {
				u.addSteps(b.Attrs["from"])
				u.addSteps(b.Attrs["to"])
			}
		}
	}
	return u
}

// addMocked adds the types that a mock_provider block has defaults for, which no module need use.
func (u *usage) addMocked(mock *source.Block) {
	for _, b := range mock.Blocks {
		if len(b.Labels) > 0 {
			u.names[b.Labels[0]] = true
		}
	}
}

// addSteps adds each name in an address, one of which is its type. Keys may be any expression.
func (u *usage) addSteps(address *hcl.Attribute) {
	if address == nil {
		return
	}
	add := func(steps hcl.Traversal) {
		for _, step := range steps {
			switch step := step.(type) {
			case hcl.TraverseRoot:
				u.names[step.Name] = true
			case hcl.TraverseAttr:
				u.names[step.Name] = true
			}
		}
	}
	steps, _ := hcl.AbsTraversalForExpr(address.Expr)
	add(steps)
	if native, ok := address.Expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			switch node := node.(type) {
			case *hclsyntax.ScopeTraversalExpr:
				add(node.Traversal)
			case *hclsyntax.RelativeTraversalExpr:
				add(node.Traversal)
			}
			return nil
		})
	}
}

// withState adds the types in a state file. It returns nil if the file cannot be read, as when it is encrypted.
func (u *usage) withState(path string) (_ *usage, changed bool) {
	if u == nil {
		return nil, false
	}
	data, err := os.ReadFile(path)
	if path != "" && (errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0) {
		return u, false
	}
	var state struct {
		Resources []struct {
			Type string `json:"type"`
		} `json:"resources"`
	}
	if err != nil || json.Unmarshal(data, &state) != nil || state.Resources == nil {
		return nil, true
	}
	before := len(u.names)
	for _, r := range state.Resources {
		u.names[r.Type] = true
	}
	return u, len(u.names) > before
}
