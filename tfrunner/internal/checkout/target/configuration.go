package target

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A configuration is one instance of a provider block, or the empty one that Terraform implies.
type configuration struct {
	address string
	value   cty.Value // an object, in which nested blocks are lists
	dir     string
	env     map[string]string
}

// local lists the providers that work on this machine alone, or on whatever each resource names.
var local = []string{"archive", "cloudinit", "external", "http", "local", "null", "random", "terraform", "time", "tls"}

// maxInstances limits those of one provider block with for_each.
const maxInstances = 256

// configurations returns those that the changes use, by their names.
func (s Setup) configurations(changes []*tfplan.Change) map[string]configuration {
	configs, seen := map[string]configuration{}, map[tfaddr.Address]bool{}
	add := func(address string, scope *eval.Scope, name string) {
		label, block := scope.Prefix()+name, providerBlock(scope, name)
		if _, done := configs[label]; done {
			return
		} else if block == nil {
			configs[label] = configuration{address, cty.EmptyObjectVal, s.Root.Dir, s.Env}
			return
		}
		body := block.Body(func(name string) bool { return name != "alias" && name != "version" && name != "for_each" })
		for i, instance := range scope.Instances(block, maxInstances) {
			members := map[string]cty.Value{}
			for _, item := range body.Items { // one by one, so that one that fails leaves the others known
				members[instance.Value(item.KeyExpr).AsString()] = instance.Value(item.ValueExpr)
			}
			if i > 0 {
				label = fmt.Sprintf("%s%s (instance %d)", scope.Prefix(), name, i+1)
			}
			configs[label] = configuration{address, cty.ObjectVal(members), s.Root.Dir, s.Env}
		}
	}
	for _, c := range changes {
		if slices.Contains(local, path.Base(c.Provider)) || seen[c.Address.Block()] {
			continue
		}
		seen[c.Address.Block()] = true
		if scope, block := s.declaration(c.Address); block != nil {
			scope, name := s.resolve(scope, block.ProviderConfig(), c.Provider)
			add(c.Provider, scope, name)
			continue
		}
		// Only the state says which block made an object that is no longer declared.
		name := s.localName(s.Root, c.Provider)
		blocks := slices.DeleteFunc(slices.Clone(s.Root.OfType("provider")), func(b *source.Block) bool { return b.Labels[0] != name })
		for _, b := range blocks {
			add(c.Provider, s.Root, nameOf(b))
		}
		if len(blocks) == 0 {
			add(c.Provider, s.Root, name)
		}
	}
	return configs
}

func (s Setup) declaration(a tfaddr.Address) (*eval.Scope, *source.Block) {
	scope := s.Root
	for _, call := range a.Module.Calls() {
		if scope = scope.Child(call.Name); scope == nil {
			return nil, nil
		}
	}
	kind := a.Mode.String()
	if a.Mode == tfaddr.Managed {
		kind = "resource"
	}
	return scope, scope.Resolve(source.Ref{Kind: kind, Name: a.Type + "." + a.Name})
}

// resolve follows the name of a configuration up through the module calls, to the module that has its block or to the root.
func (s Setup) resolve(scope *eval.Scope, name, address string) (*eval.Scope, string) {
	for scope.Parent != nil {
		passed := ""
		if attr := scope.Call.Attrs["providers"]; attr != nil {
			pairs, _ := hcl.ExprMap(attr.Expr)
			if i := slices.IndexFunc(pairs, func(p hcl.KeyValuePair) bool { return source.ProviderReference(p.Key) == name }); i >= 0 {
				passed = source.ProviderReference(pairs[i].Value)
			}
		}
		if b := providerBlock(scope, name); passed == "" && b != nil && len(b.Attrs)+len(b.Blocks) > 0 {
			break
		}
		scope = &eval.Scope{Frame: scope.Parent.Frame}
		name = cmp.Or(passed, s.localName(scope, address))
	}
	return scope, name
}

// localName returns a module's name for a provider.
func (s Setup) localName(scope *eval.Scope, address string) (found string) {
	declared, _ := scope.Providers(s.Tofu) // Terraform has accepted them
	for name, p := range declared {
		if p.Address == address && (found == "" || name < found) {
			found = name
		}
	}
	return cmp.Or(found, path.Base(address))
}

func nameOf(b *source.Block) string {
	return strings.TrimSuffix(b.Labels[0]+"."+b.Literal("alias"), ".")
}

func providerBlock(scope *eval.Scope, name string) *source.Block {
	for _, b := range scope.OfType("provider") {
		if nameOf(b) == name {
			return b
		}
	}
	return nil
}

// member returns a member of an object, or of the one block in a list. It is null if there is none.
func member(v cty.Value, name string) cty.Value {
	switch {
	case !v.IsKnown():
		return cty.DynamicVal
	case v.IsNull() || !v.CanIterateElements() || v.LengthInt() == 0:
	case !v.Type().IsObjectType() && !v.Type().IsMapType():
		return member(v.AsValueSlice()[0], name)
	default:
		if found, ok := v.AsValueMap()[name]; ok {
			return found
		}
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// setting returns an argument as text, or else the first of the environment variables that is set.
// An argument that only Terraform can work out gives "", and is not known.
func (c configuration) setting(argument string, variables ...string) (_ string, known bool) {
	value := member(c.value, argument)
	if !value.IsKnown() {
		return "", false
	}
	if text, err := convert.Convert(value, cty.String); err == nil && !text.IsNull() && text.AsString() != "" {
		return text.AsString(), true
	}
	for _, name := range variables {
		if c.env[name] != "" {
			return c.env[name], true
		}
	}
	return "", true
}
