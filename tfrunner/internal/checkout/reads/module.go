package reads

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// maxInstances is the number of a block's instances that are followed one by one. A pattern stands for the paths of the rest.
const maxInstances = 256

// A moduleReader finds the paths that the planned values do not show: those in provisioners, and in the functions
// that an apply calls again. It starts from the blocks that change, so it passes over a provider's credentials.
type moduleReader struct {
	*binder
	changes  map[string][]*tfplan.Change // by the address of their block
	followed map[visit]bool
}

// A use says what becomes of the texts in an expression.
type use struct {
	dir string // if not "", they are a command that runs there
}

type visit struct {
	module *eval.Frame
	ref    [2]string
	use
}

func newModuleReader(b *binder, changes []*tfplan.Change) *moduleReader {
	m := &moduleReader{b, map[string][]*tfplan.Change{}, map[visit]bool{}}
	for _, c := range changes {
		block := c.Address.Block().String()
		m.changes[block] = append(m.changes[block], c)
	}
	return m
}

func (m *moduleReader) module(scope *eval.Scope) {
	for _, b := range scope.Blocks {
		switch changes := m.changes[scope.Prefix()+b.Ref().String()]; {
		case b.Type == "module" && scope.Calls[b.Labels[0]] != nil:
			for _, call := range scope.Instances(b, maxInstances) {
				m.module(call.Enter(b))
			}
		case b.Type == "output" && scope.Parent == nil:
			m.follow(scope, b.Body(nil), use{}, nil)
		case b.Type == "removed" && b.Attrs["from"] != nil:
			from, _ := hcl.AbsTraversalForExpr(b.Attrs["from"].Expr)
			m.provisioners(scope, b, m.changes[scope.Prefix()+source.RefOf(from).String()])
		case slices.ContainsFunc(changes, evaluates):
			for _, instance := range scope.Instances(b, maxInstances) {
				m.follow(instance, b.Body(source.IsArgument), use{}, nil)
				m.provisioners(instance, b, changes)
			}
		case changes != nil: // the instances that go are not among those that the block has now
			m.provisioners(scope.Any(b), b, changes)
		}
	}
}

func evaluates(c *tfplan.Change) bool {
	return c.After.Kind() == tfplan.Object && c.Action != tfplan.Move && c.Action != tfplan.Import
}

func creates(c *tfplan.Change) bool {
	return c.Action == tfplan.Create || c.Action == tfplan.Replace || c.Action == tfplan.ForgetAndCreate
}

// provisioners reads those of a block that its changes will run.
func (m *moduleReader) provisioners(scope *eval.Scope, b *source.Block, changes []*tfplan.Change) {
	for _, p := range b.OfType("provisioner") {
		var selves []tfplan.Value
		for _, c := range changes {
			if p.RunsOnDestroy() {
				if c.Destroys() {
					selves = append(selves, c.Before)
				}
			} else if creates(c) {
				selves = append(selves, c.After)
			}
		}
		if selves != nil {
			m.provisioner(scope, p, selves)
		}
	}
}

func (m *moduleReader) provisioner(scope *eval.Scope, p *source.Block, selves []tfplan.Value) {
	dir := m.root
	if attr := p.Attrs["working_dir"]; attr != nil {
		for _, l := range m.expand(m.root, scope.Text(attr.Expr)) {
			dir = l.path
			m.mention(l, true)
		}
	}
	for name, attr := range p.Attrs {
		expr := source.Native(attr.Expr)
		switch name {
		case "source", "script", "scripts":
			for _, path := range texts(scope, expr) {
				for _, l := range m.expand(m.root, path) {
					m.content(l)
				}
			}
			m.follow(scope, expr, use{m.root}, selves)
		case "command", "interpreter", "environment":
			m.follow(scope, expr, use{dir}, selves)
		case "when", "on_failure":
		default:
			m.follow(scope, expr, use{}, nil)
		}
	}
}

// follow binds the files that expr reads, itself or through the values that it refers to.
func (m *moduleReader) follow(scope *eval.Scope, expr hclsyntax.Expression, u use, selves []tfplan.Value) {
	for call := range source.Calls(expr) {
		if len(call.Args) > 0 && (call.Name == "templatefile" || strings.HasPrefix(call.Name, "file") && call.Name != "fileset" && call.Name != "fileexists") {
			m.called(scope.Text(call.Args[0]), u)
		}
	}
	if u.dir != "" {
		for _, command := range texts(scope, expr) {
			m.command(command, u.dir, "")
		}
		if scope.Value(expr).IsWhollyKnown() {
			u = use{} // its parts have no more words to tell
		}
	}
	for _, traversal := range expr.Variables() {
		if ref := source.RefOf(traversal); ref.Kind == "self" && u.dir != "" {
			for _, self := range selves {
				m.words(self.At(ref.Member()), u.dir)
			}
		} else {
			m.reference(scope.Frame, ref, u)
		}
	}
}

// called binds the file that a function reads.
func (m *moduleReader) called(path string, u use) {
	for _, l := range m.expand(m.root, path) {
		if exists(l) && !credential.MatchString(l.name) {
			if m.file(l); u.dir != "" {
				m.script(l, u.dir)
			}
		}
	}
}

func (m *moduleReader) reference(module *eval.Frame, ref source.Ref, u use) {
	key := visit{module, [2]string{ref.Kind, ref.Name + "." + ref.Member()}, u}
	if m.followed[key] {
		return
	}
	m.followed[key] = true
	switch scope := (&eval.Scope{Frame: module}); {
	case ref.Kind == "local" && module.Locals[ref.Name] != nil:
		m.follow(scope, source.Native(module.Locals[ref.Name].Expr), u, nil)
	case ref.Kind == "variable" && module.Parent != nil && module.Call.Attrs[ref.Name] != nil:
		m.follow(module.Parent, source.Native(module.Call.Attrs[ref.Name].Expr), u, nil)
	case ref.Kind == "module" && module.Child(ref.Name) != nil:
		child, name := module.Child(ref.Name), ref.Member()
		for _, output := range child.OfType("output") {
			if name == "" || name == output.Labels[0] {
				m.follow(child, output.Body(nil), u, nil)
			}
		}
	}
}

// words takes each string in a value for a command.
func (m *moduleReader) words(value tfplan.Value, dir string) {
	for _, element := range value.Elements() {
		m.words(element, dir)
	}
	for _, member := range value.Members() {
		m.words(member, dir)
	}
	if command, err := tfplan.As[string](value); err == nil {
		m.command(command, dir, "")
	}
}

// texts returns the strings that an expression gives or, if it is not known, those that it is made from.
func texts(scope *eval.Scope, expr hclsyntax.Expression) []string {
	value := scope.Value(expr)
	all := eval.Strings(value)
	if value.IsWhollyKnown() {
		return all
	}
	inTemplate := map[hclsyntax.Node]bool{}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics { // the visitor returns none
		switch e := node.(type) {
		case *hclsyntax.TemplateExpr:
			for _, part := range e.Parts {
				inTemplate[part] = true
			}
			all = append(all, scope.Text(e))
		case *hclsyntax.ScopeTraversalExpr:
			if !inTemplate[e] {
				all = append(all, eval.Strings(scope.Value(e))...)
			}
		}
		return nil
	})
	return all
}
