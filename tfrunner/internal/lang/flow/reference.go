package flow

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

func (t *tracer) reference(at Site, traversal hcl.Traversal, part Part, how Route) {
	for i, e := range slices.Backward(at.Loops) {
		if member, bound := map[string]string{e.KeyVar: "key", e.ValVar: "value"}[traversal.RootName()]; bound {
			t.iterate(Site{at.Scope, at.Block, at.Loops[:i]}, e.CollExpr, part.under(partOf(traversal)...).under(member), how)
			return
		}
	}
	ref, top := source.RefOf(traversal), Site{Scope: &eval.Scope{Frame: at.Scope.Frame}}
	part, top.Block = part.under(partOf(ref.Rest)...), at.Scope.Resolve(ref)
	switch {
	case ref.Kind == "path", ref.Kind == "terraform", ref.Kind == "count":
		t.constant(cty.DynamicVal, hcl.Range{}, how)
	case ref.Kind == "each" && at.Block != nil && at.Block.Attrs["for_each"] != nil:
		t.iterate(top, at.Block.Attrs["for_each"].Expr, part, how)
	case ref.Kind == "self" && at.Block != nil && len(at.Block.Labels) == 2:
		t.read(Site{Scope: top.Scope, Block: at.Block}, part, how)
	case ref.Kind == "local" && at.Scope.Locals[ref.Name] != nil:
		t.attribute(top, at.Scope.Locals[ref.Name], part, how)
	case ref.Kind == "variable" && at.Scope.IsRoot():
		t.input(top, ref.Name, part, how)
	case ref.Kind == "run":
		t.run(top, ref.Name, part, how)
	case top.Block == nil:
		t.lost = true
	case ref.Kind == "variable":
		t.variable(top, part, how.secretIf(top.Block.IsSecret()))
	case ref.Kind == "output":
		t.outputs(top.Scope, part.under(ref.Name), how)
	case ref.Kind == "module":
		t.outputs(at.Scope.Child(ref.Name), t.instance(top, part, how), how)
	default:
		t.read(top, t.instance(top, part, how), how)
	}
}

// iterate follows a part of the object that holds the key and the value of each element of a collection.
func (t *tracer) iterate(at Site, collection hcl.Expression, part Part, how Route) {
	if part = part.withoutIndexes(); !part.startsWith("value") {
		if !isList(at.Scope, collection, MaxSteps) { // whose keys are only positions
			t.enter(at, collection, Part{Keys}, how.amongOthers())
		}
		t.constant(cty.DynamicVal, hcl.Range{}, how) // a key is written as a name, which is not followed
	}
	if !part.startsWith("key") {
		t.enter(at, collection, part.rest().under(AnyKey), how.amongOthers())
	}
}

// isList reports whether an expression is sure to give a list, and not a set. It looks into locals to the given depth.
func isList(scope *eval.Scope, expr hcl.Expression, depth int) bool {
	switch e := source.Native(expr).(type) {
	case *hclsyntax.TupleConsExpr, *hclsyntax.SplatExpr:
		return true
	case *hclsyntax.ForExpr:
		return e.KeyExpr == nil
	case *hclsyntax.FunctionCallExpr:
		return slices.Contains([]string{"concat", "distinct", "flatten", "tolist", "values"}, e.Name)
	case *hclsyntax.ScopeTraversalExpr:
		ref := source.RefOf(e.Traversal)
		if v := scope.Resolve(ref); ref.Kind == "variable" && len(ref.Rest) == 0 && v != nil {
			return scope.Variable(v).Type.IsListType()
		}
		return ref.Kind == "local" && len(ref.Rest) == 0 && depth > 0 && scope.Locals[ref.Name] != nil && isList(scope, scope.Locals[ref.Name].Expr, depth-1)
	}
	return false
}

func (t *tracer) attribute(at Site, attr *hcl.Attribute, part Part, how Route) {
	if attr != nil {
		t.enter(at, attr.Expr, part, how)
	}
}

// variable follows one of a child module, whose block is at the site.
func (t *tracer) variable(at Site, part Part, how Route) {
	argument := at.Scope.Call.Attrs[at.Block.Labels[0]]
	t.attribute(Site{Scope: at.Scope.Parent, Block: at.Scope.Call}, argument, part, how)
	v := at.Scope.Variable(at.Block)
	if part.startsWith(position) && v.Type.IsSetType() { // which is in the order of its elements
		t.attribute(Site{Scope: at.Scope.Parent, Block: at.Scope.Call}, argument, nil, deciding)
	}
	if !how.Sensitive {
		return
	}
	if argument == nil || !v.Nullable || t.origins {
		t.attribute(at, at.Block.Attrs["default"], part, how)
	}
	t.optionals(v.Optionals, how)
}

func (t *tracer) optionals(defaults *typeexpr.Defaults, how Route) {
	if defaults == nil || t.origins {
		return
	}
	for _, value := range defaults.DefaultValues {
		t.constant(value, hcl.Range{}, how)
	}
	for _, inner := range defaults.Children {
		t.optionals(inner, how)
	}
}

// input notes a variable of a root module, and follows what any test file sets it to.
func (t *tracer) input(at Site, name string, part Part, how Route) {
	secret, root := at.Block.IsSecret(), rootOf(at.Scope)
	var settings []*source.Block
	for _, file := range testFiles(root) {
		secret = secret || slices.ContainsFunc(file.OfType("variable"), func(v *source.Block) bool { return v.Labels[0] == name && v.IsSecret() })
		for _, holder := range append(file.OfType("run"), file.Block) {
			settings = append(settings, holder.OfType("variables")...)
		}
	}
	for _, b := range settings {
		t.attribute(Site{Scope: root}, b.Attrs[name], part, how.secretIf(secret))
	}
	t.reads = append(t.reads, Read{Site: Site{Scope: at.Scope}, Route: how, Part: part, Variable: name, Secret: secret})
}

// run follows the outputs of the runs that have a name, in any test file.
func (t *tracer) run(at Site, name string, part Part, how Route) {
	found := false
	for run, target := range runs(rootOf(at.Scope)) {
		if run.Name == name {
			found = true
			t.outputs(target, part, how)
		}
	}
	t.lost = t.lost || !found
}

// runs yields those of the root's suite, each with the scope of the module that it plans, or nil if that is not installed.
func runs(root *eval.Scope) iter.Seq2[source.Run, *eval.Scope] {
	return func(yield func(source.Run, *eval.Scope) bool) {
		for _, file := range testFiles(root) {
			for _, run := range file.Runs {
				target := root
				if run.Call != "" {
					target = root.Child(run.Call)
				}
				if !yield(run, target) {
					return
				}
			}
		}
	}
}

func testFiles(root *eval.Scope) []*source.TestFile { return cmp.Or(root.Suite, &source.Suite{}).Files }

func rootOf(scope *eval.Scope) *eval.Scope {
	for scope.Parent != nil {
		scope = scope.Parent
	}
	return &eval.Scope{Frame: scope.Frame}
}

// repetition follows what decides the instances of a block.
func (t *tracer) repetition(at Site) {
	if attr := at.Block.Repetition(); attr != nil && attr.Name == "for_each" {
		t.attribute(at, attr, Part{Size}, compared)
	} else {
		t.attribute(at, attr, nil, deciding)
	}
}

// instance turns a part of a block's value into a part of one instance.
func (t *tracer) instance(at Site, part Part, how Route) Part {
	if how.Influence != Copied || len(part) == 0 { // it may matter whether the instance exists
		t.repetition(at)
	}
	forEach := at.Block.Attrs["for_each"]
	if at.Block.Attrs["count"] == nil {
		part = part.withoutIndexes()
	}
	if len(part) == 0 || part.startsWith(Keys) {
		t.attribute(at, forEach, Part{Keys}, how.amongOthers())
	}
	if (forEach != nil || at.Block.Attrs["count"] != nil) && !part.startsWith(Keys, Size) {
		return part.rest().withoutIndexes()
	}
	return part
}

func (t *tracer) outputs(module *eval.Scope, part Part, how Route) {
	if module == nil {
		t.lost = true
		return
	}
	outputs := []*source.Block{module.Resolve(source.Ref{Kind: "output", Name: part.Name()})}
	if len(part) == 0 || part.startsWith(AnyKey) {
		outputs, how = module.OfType("output"), how.amongOthers()
	}
	for _, output := range outputs {
		if output != nil {
			t.attribute(Site{Scope: module}, output.Attrs["value"], part.rest(), how.secretIf(output.IsSecret()))
		}
	}
}

// echoes gives, for attributes that hold the value of an argument, that argument.
var echoes = map[string]string{"tags_all": "tags", "output": "input", "effective_labels": "labels", "terraform_labels": "labels"}

// documents lists the attributes in which a data source, such as aws_iam_policy_document, renders its arguments.
var documents = []string{"json", "minified_json", "policy_data"}

// IsConfigured reports whether the attribute that is read from an object holds only what the module gives it.
func (r Read) IsConfigured() bool {
	name := r.Part.Name()
	return r.Block.Attrs[name] != nil || r.Block.Labels[0] == "terraform_data" && name == "output"
}

// read notes a part of an instance of the block at a site, and follows the arguments that it holds.
func (t *tracer) read(at Site, part Part, how Route) {
	if part = part[:min(len(part), MaxSteps)]; len(part) == 0 {
		how = how.within(part)
	}
	if !t.first(visit{module: at.Scope.Frame, block: at.Block, Route: how}, part) {
		return
	}
	t.reads = append(t.reads, Read{Site: at, Route: how, Part: part})
	name, typ := part.Name(), at.Block.Labels[0]
	how.Relayed = t.origins
	t.attribute(at, at.Block.Attrs[echoes[name]], part.rest(), how)
	if slices.Contains(documents, name) && (strings.HasSuffix(typ, "_document") || typ == "google_iam_policy") {
		name, part, how = "", nil, how.changing(Recoded)
	}
	t.follow(at, part, how, at.Block.Body(func(member string) bool { return source.IsArgument(member) && (name == "" || name == member) }))
}
