package providers

import (
	"errors"
	"io/fs"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// blockKinds gives, for each map of types in a schema, the block that uses them.
var blockKinds = map[protowire.Number]string{
	wire.SchemaResources:   "resource",
	wire.SchemaDataSources: "data",
	wire.SchemaEphemerals:  "ephemeral",
	wire.SchemaLists:       "list",
	wire.SchemaActions:     "action",
}

type typeName struct{ Kind, Name string }

// A Usage tells which types Terraform may need a schema for. A nil one stands for all. It is plain data.
type Usage struct {
	Names    map[string]bool       // of any kind and provider; too many do no harm
	Expected map[string][]typeName // by the address of the provider that blocks expect to have them
}

// UsageOf returns the types that a configuration names.
func UsageOf(tree *source.Tree, tofu bool) *Usage {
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
	u := &Usage{Names: map[string]bool{}, Expected: map[string][]typeName{}}
	for m := range tree.Modules() {
		providers, _ := m.Providers(tofu) // an invalid source is for Terraform to report
		for _, b := range m.TypedBlocks() {
			address := providers[b.ProviderName()].Address
			u.Names[b.Labels[0]] = true
			u.Expected[address] = append(u.Expected[address], typeName{b.Type, b.Labels[0]})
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
func (u *Usage) addMocked(mock *source.Block) {
	for _, b := range mock.Blocks {
		if len(b.Labels) > 0 {
			u.Names[b.Labels[0]] = true
		}
	}
}

// addSteps adds each name in an address, one of which is its type. Keys may be any expression.
func (u *Usage) addSteps(address *hcl.Attribute) {
	if address == nil {
		return
	}
	add := func(steps hcl.Traversal) {
		for _, step := range steps {
			switch step := step.(type) {
			case hcl.TraverseRoot:
				u.Names[step.Name] = true
			case hcl.TraverseAttr:
				u.Names[step.Name] = true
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
func (u *Usage) withState(path string) (_ *Usage, changed bool) {
	if u == nil {
		return nil, false
	}
	if u.Names == nil { // as gob leaves an empty map
		u.Names = map[string]bool{}
	}
	state, err := statefile.Read(path)
	if path != "" && errors.Is(err, fs.ErrNotExist) {
		return u, false
	} else if err != nil {
		return nil, true
	}
	before := len(u.Names)
	for _, name := range state.Types() {
		u.Names[name] = true
	}
	return u, len(u.Names) > before
}
