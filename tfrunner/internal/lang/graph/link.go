package graph

import (
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
)

const (
	omitted       = "plan JSON omits dynamic blocks, lifecycle rules and connections"
	giveSources   = "; give the sources (-dir on the command line)"
	installModule = "; install the module with `terraform init`"
)

// Link adds the blocks of a planned configuration to b, with the links between them. Where
// sources is nil or lacks a module, it goes by the plan alone, and records gaps.
// It fails if the sources are not those that were planned.
//
// With tofu set, a call of a provider's function waits for that provider's configuration.
func Link(b *tfgraph.Builder, planned *Module, sources *source.Tree, tofu bool) error {
	l := linker{b: b, tofu: tofu, read: map[*source.Module]*declarations{}, remedy: installModule}
	root := &scope{planned: planned}
	if sources == nil {
		l.remedy, root.call = giveSources, "the root module"
	}
	if err := l.link(root, sources); err != nil {
		return err
	}
	if l.differences != nil {
		return mismatch(l.differences)
	}
	return nil
}

type linker struct {
	b           *tfgraph.Builder
	tofu        bool
	read        map[*source.Module]*declarations
	remedy      string // for a gap
	differences []string
}

// A scope is a module at one place in the tree of calls.
type scope struct {
	parent   *scope
	name     string // of the call
	call     string // what everything in the module waits for: "module.a.module.b"
	prefix   string // of the names in it: "module.a.module.b."
	planned  *Module
	declared *declarations // nil without sources

	outputs   map[string]bool       // of its calls, as [Ref] names them
	providers map[providerID]string // those resolved so far
}

func (l *linker) link(s *scope, sources *source.Tree) error {
	s.outputs, s.providers = outputsOfCalls(s.planned), map[providerID]string{}
	var err error
	if sources == nil {
		err = l.linkPlanned(s)
	} else {
		err = l.linkDeclared(s, sources.Module)
	}
	if err != nil {
		return err
	}

	for name, planned := range s.planned.Calls {
		call := s.prefix + "module." + name
		child := &scope{parent: s, name: name, call: call, prefix: call + ".", planned: planned}
		l.b.Link(child.whole(), call)
		if s.parent != nil {
			l.b.Link(s.whole(), child.whole())
		}
		var childSources *source.Tree
		if sources != nil {
			childSources = sources.Calls[name]
		}
		if err := l.link(child, childSources); err != nil {
			return err
		}
	}
	return nil
}

func outputsOfCalls(m *Module) map[string]bool {
	outputs := map[string]bool{}
	for name, child := range m.Calls {
		for _, o := range child.Objects {
			if o.Kind == Output {
				outputs["module."+name+strings.TrimPrefix(o.Name, "output")] = true
			}
		}
	}
	return outputs
}

func (l *linker) linkPlanned(s *scope) error {
	l.b.Gap(s.call, omitted+l.remedy)
	for _, o := range s.planned.Objects {
		if err := l.add(s, o, o.Provider); err != nil {
			return err
		}
		for _, ref := range o.Refs {
			switch {
			case isLocal(ref):
				l.b.Gap(s.prefix+ref, "plan JSON omits locals"+l.remedy)
			case isEphemeral(ref):
				l.b.Gap(s.prefix+ref, "plan JSON omits ephemeral blocks"+l.remedy)
				if err := l.add(s, Object{Kind: Resource, Name: ref}, ""); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (l *linker) linkDeclared(s *scope, m *source.Module) error {
	if l.read[m] == nil {
		l.read[m] = declare(m)
	}
	s.declared = l.read[m]
	if !s.planned.declared {
		l.differences = append(l.differences, s.declared.differences(s.planned, s.prefix)...)
	}
	for _, d := range s.declared.all {
		provider := ""
		if d.Kind == Resource {
			provider = s.provider(s.declared.identify(d.Provider))
		}
		if err := l.add(s, d.Object, provider); err != nil {
			return err
		}
		l.addRefs(s, s.prefix+d.Name, d.hidden)
		for _, called := range d.called {
			if provider := s.provider(s.declared.identify(called)); l.tofu && provider != "" {
				l.b.Link(s.prefix+d.Name, provider)
			}
		}
	}
	for _, o := range s.planned.Objects {
		if d := s.declared.byName[o.Name]; d != nil && d.maybeShown != nil {
			l.addRefs(s, s.prefix+o.Name, o.Refs)
		}
	}
	return nil
}

// add links an object to its references, its provider configuration and its module.
func (l *linker) add(s *scope, o Object, provider string) error {
	name := s.prefix + o.Name
	if o.Kind == Resource {
		address, err := tfaddr.Parse(name)
		if err != nil {
			return err
		}
		l.b.Declare(address)
	}
	l.addRefs(s, name, o.Refs)
	if provider != "" {
		l.b.Link(name, provider)
	}
	if s.call != "" {
		l.b.Link(name, s.call)
	}
	// Whatever else is in a module leads only to these.
	if s.parent != nil && (o.Kind == Resource || o.Kind == Variable) {
		l.b.Link(s.whole(), name)
	}
	return nil
}

func (l *linker) addRefs(s *scope, from string, refs []string) {
	for _, ref := range refs {
		l.b.Link(from, s.resolve(ref))
	}
}

// whole names what a reference to the module as a whole waits for: all that is in it.
func (s *scope) whole() string { return s.prefix + "*" }

// resolve returns the full name of what a reference leads to.
func (s *scope) resolve(ref string) string {
	rest, isModule := strings.CutPrefix(ref, "module.")
	if !isModule {
		return s.prefix + ref
	}
	call, output, _ := strings.Cut(rest, ".")
	if s.outputs[ref] {
		return s.prefix + "module." + call + ".output." + output
	}
	// What looks like an output may be an instance key, as in module.net.eu.id.
	return s.prefix + "module." + call + ".*"
}

// provider returns the full name of the block that configures a provider here, or "" if none does.
func (s *scope) provider(id providerID) string {
	name, known := s.providers[id]
	if !known {
		name = s.findProvider(id)
		s.providers[id] = name
	}
	return name
}

func (s *scope) findProvider(id providerID) string {
	own, hasOwn := s.declared.configs[id]
	if s.parent != nil && (!hasOwn || own.empty) {
		for inChild, inParent := range s.parent.declared.passes[s.name] {
			if s.declared.identify(inChild) == id {
				return s.parent.provider(s.parent.declared.identify(inParent))
			}
		}
	}
	switch {
	case hasOwn:
		return s.prefix + own.name
	case s.parent != nil && id.alias == "":
		return s.parent.provider(id)
	default:
		return ""
	}
}
