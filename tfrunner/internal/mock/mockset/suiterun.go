package mockset

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// This file marks the plan of a suite's run, in which the engine may have made up values too.

// A suiteRun is a run block, with what its file mocks by itself.
type suiteRun struct {
	source.Run
	notes     *mock.Notes
	root      *eval.Scope             // of the module that it runs; once it is marked, as in [marker.sure]
	outputs   cty.Value               // of that scope
	providers []string                // those that have a mock_provider block
	given     map[string][]string     // by type, the attributes that the file gives values
	unseen    map[tfaddr.Address]bool // the blocks with an object that the file mocks or overrides
	settings  []*source.Block         // the variables blocks, the run's before the file's
	earlier   Runs
}

// Runs holds those of one file that have been marked, by name.
type Runs map[string]*marker

// MarkRun is [Set.Mark] for the plan of a run in the tree's suite. That of a run which applies leads from one state to the next.
// It returns the made-up values that the run's assertions read or that decide the module's conditions, but for those of the file's own mocks, which its author knows.
func (s *Set) MarkRun(plan *tfplan.Plan, tree *source.Tree, tofu bool, file *source.TestFile, run source.Run, variables eval.Given, inputs []tfaddr.Path, earlier Runs) []Reliance {
	r := &suiteRun{Run: run, earlier: maps.Clone(earlier), notes: s.notes, root: eval.Root(tree.Target(run)), given: map[string][]string{}, unseen: map[tfaddr.Address]bool{}}
	for _, b := range file.OfType("mock_provider") {
		if address, err := providers.Resolve(b.Labels[0], tree, tofu); err == nil {
			r.providers = append(r.providers, address)
		}
	}
	if len(s.specs)+len(r.providers)+len(inputs) == 0 {
		return nil
	}
	r.noteGiven(file.Block)
	r.settings = slices.Concat(run.OfType("variables"), file.OfType("variables"))
	m := &marker{plan: plan, run: r, variables: variables}
	s.mark(m, r.root.Tree, slices.DeleteFunc(slices.Clone(inputs), func(path tfaddr.Path) bool { // those that the file sets anew
		name, _ := path[0].Name()
		value, _ := variables(name)
		return value.IsKnown() && slices.ContainsFunc(r.settings, func(b *source.Block) bool { return b.Attrs[name] != nil })
	}))
	earlier[run.Name], r.root = m, m.sure(r.root.Tree)
	r.outputs = r.root.Outputs()
	outputs := map[string]cty.Value{}
	for name, e := range r.earlier {
		outputs[name] = e.run.outputs
	}
	at := flow.Site{Scope: r.root.With("output", r.outputs).With("run", cty.ObjectVal(outputs)), Loops: runsAsVariable}
	return append(m.reliances(at, run.OfType("assert")), m.ownReliances()...)
}

// runsAsVariable, as the loops around an expression of a test file, makes a trace report what that reads of other runs as parts of a variable of its own.
var runsAsVariable = []*hclsyntax.ForExpr{{ValVar: "run", CollExpr: &hclsyntax.TupleConsExpr{Exprs: []hclsyntax.Expression{
	&hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: "var"}, hcl.TraverseAttr{Name: allRuns}}},
}}}}

const allRuns = "\x00runs"

// A read is one in the plan of a marker.
type read struct {
	flow.Read
	in *marker
}

// reads is [flow.Route.Reads], but in a suite it goes on through what the file sets variables to, and into the outputs of earlier runs.
// It is within the settings that are open, in which a variable's own name means an outer one.
func (m *marker) reads(how flow.Route, at flow.Site, expr hcl.Expression, part flow.Part, open []*hcl.Attribute) (found []read, complete bool) {
	reads, complete := how.Reads(at, expr, part)
	add := func(more []read, all bool) { found, complete = append(found, more...), complete && all }
	for _, r := range reads {
		if found = append(found, read{r, m}); m.run == nil || r.Block != nil {
			continue
		}
		if i := slices.IndexFunc(m.run.settings, func(b *source.Block) bool {
			return b.Attrs[r.Variable] != nil && !slices.Contains(open, b.Attrs[r.Variable])
		}); i >= 0 {
			setting := m.run.settings[i].Attrs[r.Variable]
			add(m.reads(r.Route, flow.Site{Scope: m.run.root, Loops: runsAsVariable}, setting.Expr, r.Part, append(slices.Clip(open), setting)))
		} else if e := m.run.earlier[r.Part.Name()]; r.Variable == allRuns && e != nil {
			if r.Influence == flow.Picked { // which may be only the doing of runsAsVariable
				r.Influence = flow.Copied
			}
			for _, output := range e.run.root.OfType("output") {
				if value := output.Attrs["value"]; value != nil && r.Part[1:].Meets(tfaddr.Path{tfaddr.Name(output.Labels[0])}) {
					add(e.reads(r.Route, flow.Site{Scope: e.run.root}, value.Expr, r.Part[min(2, len(r.Part)):], nil))
				}
			}
		}
	}
	return found, complete
}

// noteGiven reads the mock_ and override_ blocks at any depth.
func (r *suiteRun) noteGiven(b *source.Block) {
	for _, nested := range b.Blocks {
		r.noteGiven(nested)
	}
	values, types := cmp.Or(b.Attrs["defaults"], b.Attrs["values"]), b.Labels
	if values == nil {
		return
	}
	if target := b.Attrs["target"]; target != nil {
		address, _ := hcl.AbsTraversalForExpr(target.Expr) // the engine reports a bad one
		types = stepsOf(address)
		if len(address) > 0 {
			types = append(types, address.RootName())
		}
	}
	members, _ := hcl.ExprMap(values.Expr)
	for _, member := range members {
		name, _ := member.Key.Value(nil)
		for _, typeName := range types { // one of an address's names is the type
			r.given[typeName] = append(r.given[typeName], eval.Strings(name)...)
		}
	}
}

// mocks reports whether the run's file has a mock_provider block for an object's provider. Outside a suite, r is nil.
func (r *suiteRun) mocks(c *tfplan.Change) bool {
	return r != nil && slices.Contains(r.providers, c.Provider)
}

// markEngineMocked marks an object of the file's own mocks, and reports whether it is one.
func (m *marker) markEngineMocked(c *tfplan.Change, findings map[mock.Fingerprint]mock.Finding) bool {
	if m.run == nil || slices.ContainsFunc([]tfplan.Value{c.Before, c.After}, func(object tfplan.Value) bool {
		_, seen := findings[fingerprint(typeOf(c), false, object)]
		return seen && object.Kind() == tfplan.Object
	}) {
		return false
	}
	m.run.unseen[c.Address.Block()] = m.run.mocks(c) || m.run.notes.Mocks(c.Provider)
	at, declared := flow.SiteOf(m.run.root, c.Address)
	if !declared || !m.run.mocks(c) {
		return false
	}
	for i, object := range []tfplan.Value{c.After, c.Before} {
		for _, v := range engineMade(object, []*source.Block{at.Block}, nil) {
			name, _ := v.place.Path[0].Name()
			v.place.Origin = madeup.Origin{Kind: string(typeOf(c).Kind), Type: c.Address.Type, Attribute: name}
			switch {
			case slices.Contains(m.run.given[c.Address.Type], name):
			case i == 0:
				m.addSource(c, v.Value, v.place)
			default:
				m.mark(v.Value, v.place.Advice())
			}
		}
	}
	return true
}

// randomWord matches what Terraform and OpenTofu make up for a string. A number is 0, and a bool false.
var randomWord = regexp.MustCompile(`^[[:alnum:]]{4,16}$`)

// engineMade returns the values within an object that none of its blocks sets, and that look as the engine makes them.
func engineMade(object tfplan.Value, blocks []*source.Block, within tfaddr.Path) (found []madeUpValue) {
	for name, v := range object.Members() {
		if slices.ContainsFunc(blocks, func(b *source.Block) bool { return b.Attrs[name] != nil }) {
			continue
		}
		path := append(slices.Clip(within), tfaddr.Name(name))
		if slices.Contains([]string{"0", "false"}, v.AllowMadeUp().String()) || randomWord.MatchString(text(v)) {
			found = append(found, madeUpValue{v, mock.Place{Path: path}})
		}
		for i, element := range v.Elements() {
			found = append(found, engineMade(element, nestedIn(blocks, name), append(slices.Clip(path), tfaddr.Index(i)))...)
		}
	}
	return found
}

// nestedIn returns the bodies of the blocks of one type, dynamic ones too.
func nestedIn(blocks []*source.Block, name string) (nested []*source.Block) {
	for _, b := range blocks {
		nested = append(nested, b.OfType(name)...)
		for _, dynamic := range b.OfType("dynamic") {
			if slices.Contains(dynamic.Labels, name) {
				nested = append(nested, dynamic.OfType("content")...)
			}
		}
	}
	return nested
}
