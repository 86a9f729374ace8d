package terragrunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// traceMadeUp sets [Unit.MadeUp]. A made-up number or bool does not show in a value, so it follows the references in the unit's files.
func (u *Unit) traceMadeUp(ctx context.Context, _ *tool) error {
	t := trace{unit: u, tainted: map[string]bool{}}
	if !t.anyDependency() && !u.view.AsksAWS {
		return nil
	}
	if u.view.Files[u.Dir] == nil {
		if _, err := u.view.Survey(ctx, u.Dir, u.options); err != nil {
			return err
		}
	}
	var bodies []*hclsyntax.Body
	for _, path := range u.view.Files[u.Dir] {
		if filepath.Ext(path) != ".hcl" && !strings.HasSuffix(path, ".hcl.json") {
			continue
		}
		text, err := os.ReadFile(u.view.onDisk(path))
		if file, diags := source.Parse(path, text); err == nil && !diags.HasErrors() && filepath.Ext(path) == ".hcl" {
			bodies = append(bodies, file.Body.(*hclsyntax.Body))
		}
	}
	for known := -1; known < len(t.tainted); {
		known, u.MadeUp = len(t.tainted), nil
		for _, body := range bodies {
			t.file(body)
		}
	}
	if bodies == nil || slices.ContainsFunc(u.view.Files[u.Dir], func(path string) bool { return strings.HasSuffix(path, ".hcl.json") }) {
		t.add(nil)
	}
	return nil
}

var everyElement, _ = tfaddr.ParsePath("[*]")

type trace struct {
	unit *Unit
	// tainted holds "locals.NAME", "inputs.NAME" and "values.NAME" for those, in any of the files, that are made up.
	// NAME is "" for all of them as one value, and "*" for each of them.
	tainted map[string]bool
	locals  hclsyntax.Attributes // of the file
}

func (t trace) file(body *hclsyntax.Body) {
	for _, block := range body.Blocks {
		if block.Type == "locals" {
			t.locals = block.Body.Attributes
		}
	}
	if inputs := body.Attributes["inputs"]; inputs != nil {
		t.input(nil, inputs.Expr)
	}
	for _, block := range body.Blocks {
		for name, attr := range block.Body.Attributes {
			switch {
			case block.Type == "locals" && t.reads(attr.Expr):
				t.tainted["locals."+name], t.tainted["locals."] = true, true
			case block.Type == "generate" && len(block.Labels) == 1 && t.reads(attr.Expr):
				t.generated(block.Labels[0])
			case name == "values" && t.reads(attr.Expr): // which a stack gives
				t.values(attr.Expr)
			}
		}
		for _, nested := range block.Body.Blocks {
			if arguments := nested.Body.Attributes["arguments"]; arguments != nil && t.reads(arguments.Expr) {
				t.add(nil)
			}
			if env := nested.Body.Attributes["env_vars"]; env != nil && t.unit.setsVariablesByEnv() && t.reads(env.Expr) {
				t.add(nil)
			}
		}
	}
}

// generated takes in a generate block that reads something made up. What it writes is plain text, which can be followed only as variables.
func (t trace) generated(name string) {
	g := t.unit.config.Generate[name]
	file, diags := source.Parse("generated.tf", []byte(g.Contents))
	onlyConfigures := !diags.HasErrors() && filepath.Ext(g.Path) == ".tf" && !slices.ContainsFunc(file.Body.(*hclsyntax.Body).Blocks, func(b *hclsyntax.Block) bool {
		return b.Type != "provider" && b.Type != "terraform"
	})
	warning := fmt.Sprintf("generate %q writes a made-up value into %s, where a check may take it for a real one; pass it as an input", name, g.Path)
	if strings.Contains(g.Path, ".tfvars") {
		t.add(nil)
	} else if g.Contents != "" && !g.Disable && !onlyConfigures && !slices.Contains(t.unit.Warnings, warning) {
		t.unit.Warnings = append(t.unit.Warnings, warning)
	}
}

func (t trace) values(expr hclsyntax.Expression) {
	t.tainted["values."] = true
	object, plain := expr.(*hclsyntax.ObjectConsExpr)
	if !plain {
		t.tainted["values.*"] = true
		return
	}
	for _, item := range object.Items {
		if t.reads(item.KeyExpr) || t.reads(item.ValueExpr) {
			t.tainted["values."+cmp.Or(hcl.ExprAsKeyword(item.KeyExpr), "*")] = true
		}
	}
}

func (u *Unit) setsVariablesByEnv() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(u.Env)), func(name string) bool { return strings.HasPrefix(name, "TF_VAR_") })
}

func (t trace) add(path tfaddr.Path) {
	t.unit.MadeUp, t.tainted["inputs."] = append(t.unit.MadeUp, path), true
	if len(path) > 0 {
		name, _ := path[0].Name()
		t.tainted["inputs."+name] = true
	}
}

// input follows the expression that gives a part of the inputs.
func (t trace) input(path tfaddr.Path, expr hclsyntax.Expression) {
	switch e := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		for _, element := range e.Exprs {
			t.input(append(slices.Clip(path), everyElement...), element)
		}
		return
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			if key, diags := item.KeyExpr.Value(nil); !diags.HasErrors() && len(eval.Strings(key)) == 1 {
				t.input(append(slices.Clip(path), tfaddr.Name(eval.Strings(key)[0])), item.ValueExpr)
			} else if t.reads(item.KeyExpr) || t.reads(item.ValueExpr) {
				t.add(path)
			}
		}
		return
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "merge" && !e.ExpandFinal {
			for _, arg := range e.Args {
				t.input(path, arg)
			}
			return
		}
	case *hclsyntax.ScopeTraversalExpr:
		steps := stepsOf(e.Traversal)
		last, _ := steps[len(steps)-1].Name()
		if len(path) == 0 && last == "inputs" { // of another file, which is followed too
			return
		} else if local := t.locals[last]; local != nil && len(steps) == 2 && e.Traversal.RootName() == "local" {
			t.input(path, local.Expr) // Terragrunt has refused a cycle
			return
		} else if (last == "locals" || last == "values" && len(steps) == 1) && !t.tainted[last+".*"] && !t.leadsToMadeUp(steps[:len(steps)-1]) {
			for _, key := range slices.Sorted(maps.Keys(t.tainted)) {
				if name, found := strings.CutPrefix(key, last+"."); found && name != "" {
					t.add(append(slices.Clip(path), tfaddr.Name(name)))
				}
			}
			return
		} else if values, found := t.outputsAt(steps); found {
			for name, v := range values {
				if name == "" {
					t.copied(path, v)
				} else {
					t.copied(append(slices.Clip(path), tfaddr.Name(name)), v)
				}
			}
			return
		}
	}
	if t.reads(expr) {
		t.add(path)
	}
}

// copied adds the made-up parts of a value that is passed on as it is.
func (t trace) copied(path tfaddr.Path, v tfplan.Value) {
	if v.IsMadeUp() {
		t.add(path)
		return
	}
	for _, element := range v.Elements() {
		t.copied(append(slices.Clip(path), everyElement...), element) // the module may make a set of them
	}
	for name, member := range v.Members() {
		t.copied(append(slices.Clip(path), tfaddr.Name(name)), member)
	}
}

// outputsAt returns what a reference selects from one of the unit's own dependencies: one value under "", or all the outputs.
func (t trace) outputsAt(steps tfaddr.Path) (_ tfplan.Outputs, found bool) {
	if len(steps) < 3 || steps[0] != tfaddr.Name("dependency") || steps[2] != tfaddr.Name("outputs") {
		return nil, false
	}
	name, _ := steps[1].Name()
	d, found := t.unit.config.Dependency[name]
	outputs := t.unit.options.Applied[d.unit].Marked
	if !found {
		return nil, false
	} else if len(steps) == 3 {
		return outputs, true
	}
	name, _ = steps[3].Name()
	return tfplan.Outputs{"": outputs[name].Walk(steps[4:])}, true
}

// reads reports whether an expression may read something that is made up.
func (t trace) reads(expr hclsyntax.Expression) (found bool) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			found = found || t.leadsToMadeUp(stepsOf(e.Traversal))
		case *hclsyntax.FunctionCallExpr:
			found = found || t.unit.view.MockAWS && mockedCalls[e.Name] != ""
		case *hclsyntax.RelativeTraversalExpr: // as from read_terragrunt_config
			found = found || t.leadsToMadeUp(stepsOf(e.Traversal))
		}
		return nil
	})
	return found
}

func (t trace) leadsToMadeUp(steps tfaddr.Path) bool {
	if values, found := t.outputsAt(steps); found {
		return anyMadeUp(values)
	}
	for i, step := range steps {
		name, _ := step.Name()
		next, _ := append(slices.Clip(steps), tfaddr.Name(""))[i+1].Name()
		if name == "local" {
			name = "locals"
		}
		if name == "dependency" && t.anyDependency() || t.unit.view.MockAWS && mockedCalls[name] != "" || t.tainted[name+"."+next] || t.tainted[name+".*"] {
			return true
		}
	}
	return false
}

func (t trace) anyDependency() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.unit.options.Applied)), func(a Applied) bool { return anyMadeUp(a.Marked) })
}

func anyMadeUp(outputs tfplan.Outputs) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(outputs)), func(v tfplan.Value) bool { return errors.Is(v.Err(), tfplan.ErrMocked) })
}

func stepsOf(traversal hcl.Traversal) (steps tfaddr.Path) {
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			steps = append(steps, tfaddr.Name(step.Name))
		case hcl.TraverseAttr:
			steps = append(steps, tfaddr.Name(step.Name))
		case hcl.TraverseIndex:
			if names := eval.Strings(step.Key); len(names) == 1 {
				steps = append(steps, tfaddr.Name(names[0]))
			} else if step.Key.Type() == cty.Number {
				index, _ := step.Key.AsBigFloat().Int64()
				steps = append(steps, tfaddr.Index(int(index)))
			} else {
				steps = append(steps, everyElement...)
			}
		}
	}
	return steps
}
