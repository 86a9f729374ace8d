package graph

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// declarations is the outline of one module's sources. Every call of the module shares it.
type declarations struct {
	all     []*declaration
	byName  map[string]*declaration
	sources map[string]source.Requirement // of providers, by local name

	configs map[providerID]providerBlock
	passes  map[string]map[string]string // for each call, the child's provider names and what they get
}

type providerBlock struct {
	name  string
	empty bool // it may stand in for a configuration that the caller passes
}

func declare(m *source.Module) *declarations {
	ds := &declarations{
		byName: make(map[string]*declaration, len(m.Blocks)), sources: m.RequiredProviders(),
		configs: map[providerID]providerBlock{}, passes: map[string]map[string]string{},
	}
	for _, b := range m.Blocks {
		switch b.Type {
		case "resource", "data", "ephemeral":
			ds.resource(b)
		case "check":
			for _, data := range b.OfType("data") {
				ds.resource(data)
			}
		case "locals":
			for _, name := range slices.Sorted(maps.Keys(b.Attrs)) {
				ds.add(Local, "local."+name).addExpr(shown, b.Attrs[name].Expr, nil)
			}
		case "variable":
			ds.add(Variable, b.Ref().String()).addConditions(b)
		case "output":
			ds.output(b)
		case "module":
			ds.call(b)
		case "provider":
			ds.provider(b)
		case "import":
			ds.importInto(b)
		}
	}
	return ds
}

func (ds *declarations) add(kind Kind, name string) *declaration {
	d := &declaration{Object: Object{Kind: kind, Name: name}}
	ds.all = append(ds.all, d)
	if kind != Import {
		ds.byName[name] = d
	}
	return d
}

func (ds *declarations) resource(b *source.Block) {
	if len(b.Labels) != 2 { // only the top level's labels are checked on loading
		return
	}
	d := ds.add(Resource, b.Ref().String())
	d.attrs = b.Attrs
	d.Provider = b.ProviderConfig()
	if attr := b.Attrs["provider"]; attr != nil {
		d.addProviderKey(attr.Expr)
	}
	d.addAttrs(shown, b, nil, "provider", "depends_on")
	d.addAddresses(shown, b.Attrs["depends_on"])
	d.addTriggers(b)
	for _, nested := range b.Blocks {
		switch nested.Type {
		case "lifecycle":
			d.addLifecycle(nested)
		case "connection":
			d.addNested(hidden, nested, nil)
		default:
			d.addNested(shown, nested, nil)
		}
	}
}

// addProviderKey adds the references of the key that OpenTofu allows after the name of a provider configuration.
func (d *declaration) addProviderKey(expr hcl.Expression) {
	_, keys := withoutKeys(unquoted(expr))
	d.add(hidden, refsIn(keys, nil))
}

// addConditions adds the references of a variable's validations or an output's preconditions.
func (d *declaration) addConditions(b *source.Block) {
	for _, condition := range b.Blocks {
		d.addNested(hidden, condition, nil)
	}
}

func (ds *declarations) output(b *source.Block) {
	d := ds.add(Output, b.Ref().String())
	if value := b.Attrs["value"]; value != nil {
		d.addExpr(shown, value.Expr, nil)
	}
	d.addAddresses(shown, b.Attrs["depends_on"])
	d.addConditions(b)
}

func (ds *declarations) call(b *source.Block) {
	d := ds.add(Call, b.Ref().String())
	arguments := hcl.Attributes{}
	d.attrs = arguments
	for name, attr := range b.Attrs {
		switch name {
		case "source", "version", "ignore_nested_deprecations":
		case "count", "for_each":
			d.addExpr(shown, attr.Expr, nil)
		case "depends_on":
			d.addAddresses(shown, attr)
		case "providers":
			passed := map[string]string{}
			pairs, _ := hcl.ExprMap(attr.Expr)
			for _, pair := range pairs {
				passed[source.ProviderReference(pair.Key)] = source.ProviderReference(pair.Value)
				d.addProviderKey(pair.Value)
			}
			ds.passes[b.Labels[0]] = passed
		default:
			arguments[name] = attr
		}
	}
	for _, nested := range b.Blocks {
		if nested.Type == "lifecycle" {
			d.addLifecycle(nested)
		} else { // the block named _, which holds arguments whose names are reserved
			maps.Copy(arguments, nested.Attrs)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		ds.add(Argument, d.Name+".var."+name).addExpr(shown, arguments[name].Expr, nil)
	}
}

func (ds *declarations) provider(b *source.Block) {
	name := strings.TrimSuffix(b.Labels[0]+"."+b.Literal("alias"), ".")
	d := ds.add(Provider, "provider."+name)
	d.addAttrs(hidden, b, nil, "alias", "version")
	for _, nested := range b.Blocks {
		d.addNested(hidden, nested, nil)
	}
	settings := maps.Clone(b.Attrs)
	delete(settings, "alias")
	delete(settings, "version")
	ds.configs[ds.identify(name)] = providerBlock{name: d.Name, empty: len(settings)+len(b.Blocks) == 0}
}

// importInto makes the block that is imported into wait for what names the object.
func (ds *declarations) importInto(b *source.Block) {
	if to := b.Attrs["to"]; to != nil {
		target, _ := withoutKeys(unquoted(to.Expr))
		ds.add(Import, target).addAttrs(hidden, b, nil, "to", "provider")
	}
}

// A providerID tells provider configurations apart across modules, whose local names may differ.
type providerID struct{ source, alias string }

// identify takes a name such as "aws.west".
func (ds *declarations) identify(name string) providerID {
	local, alias, _ := strings.Cut(name, ".")
	address := local
	if required, ok := ds.sources[local]; ok {
		address = strings.ToLower(required.Source)
	}
	for _, implied := range []string{"registry.terraform.io/", "registry.opentofu.org/", "hashicorp/"} {
		address = strings.TrimPrefix(address, implied)
	}
	return providerID{address, alias}
}
