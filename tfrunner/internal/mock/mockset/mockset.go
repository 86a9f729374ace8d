// Package mockset fits the caller's mocks to a module. It chooses the providers to mock, adds to the module's
// copy what it needs to run on them, and carries what they made up or guessed into plans and errors.
package mockset

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
)

// All is the name that stands for every provider that reaches outside the sandbox.
const All = "all"

// selfContained lists the providers that work within the sandbox, each with the types that do not.
var selfContained = map[string][]string{
	"hashicorp/archive": nil, "hashicorp/assert": nil, "hashicorp/cloudinit": nil, "hashicorp/local": {"local_command"},
	"hashicorp/null": nil, "hashicorp/random": nil, "hashicorp/template": nil, "hashicorp/time": nil, "hashicorp/tls": {"tls_certificate"},
}

// scripts is the provider that All leaves real though it reaches outside. Modules package their code with it,
// and its programs lack the credentials of what is mocked.
const scripts = "hashicorp/external"

func sourceOf(address string) string {
	_, source, _ := strings.Cut(address, "/")
	return source
}

// A Spec is one mock as the caller gave it.
type Spec struct {
	Provider     string // a name for [providers.Resolve], or All, or "" for the providers of the stubs' types
	Real         bool   // the provider is not mocked, whatever All and the stubs say
	Stubs        mock.Stubs
	RemoteStates map[string]map[string]any // outputs, by address or anyRemoteState
	Shared       *Usage                    // if set, what the module does not use is noted there, and is no error
}

// A Set is the mocks of one sandbox. Its methods are called one at a time.
type Set struct {
	specs []Spec
	notes *mock.Notes
	own   *Usage // of the specs that are not shared, by every version of the module so far
}

// New returns the set of the given mocks, of which there may be none.
func New(specs []Spec) *Set { return &Set{specs: specs, notes: mock.NewNotes(), own: NewUsage()} }

func (s *Set) usage(spec Spec) *Usage {
	if spec.Shared != nil {
		return spec.Shared
	}
	return s.own
}

func (s *Set) mocksAll() bool {
	return slices.ContainsFunc(s.specs, func(spec Spec) bool { return spec.Provider == All })
}

// WatchesDeletes reports whether a stub has a function that is to see resources deleted.
func (s *Set) WatchesDeletes() bool {
	for _, spec := range s.specs {
		for t, stub := range spec.Stubs {
			if t.Kind == mock.Resource && stub.Func != nil {
				return true
			}
		}
	}
	return false
}

// A Module is what decides which providers are mocked.
type Module struct {
	Tree      *source.Tree // with the installed modules
	Tofu      bool
	Installed []string // the addresses of the installed providers, since the state may need more than the tree
	Mocked    []string // those that the state was made with
	Served    []string // these stay within this process, so All passes over them
}

// uses returns the providers that the module uses, and those of each type in it.
func (m Module) uses() (addresses []string, byType map[mock.Type][]string) {
	addresses, byType = slices.Concat(m.Installed, m.Served, m.Mocked), map[mock.Type][]string{}
	for module := range m.Tree.Modules() {
		local, _ := module.Providers(m.Tofu) // an invalid source is for Terraform to report
		for _, p := range local {
			addresses = append(addresses, p.Address)
		}
		for _, b := range module.TypedBlocks() {
			t := mock.Type{Kind: mock.Kind(b.Type), Name: b.Labels[0]}
			if address := local[b.ProviderName()].Address; !slices.Contains(byType[t], address) {
				byType[t] = append(byType[t], address)
			}
		}
	}
	addresses = slices.DeleteFunc(addresses, func(address string) bool { return address == source.BuiltInProvider })
	return slices.Compact(slices.Sorted(slices.Values(addresses))), byType
}

// Outside returns the addresses of the module's providers that reach outside the sandbox.
func (m Module) Outside() []string {
	used, byType := m.uses()
	return slices.DeleteFunc(used, func(address string) bool {
		exceptions, contained := selfContained[sourceOf(address)]
		reaches := slices.ContainsFunc(exceptions, func(name string) bool { return byType[mock.Type{Kind: mock.DataSource, Name: name}] != nil })
		return contained && !reaches || slices.Contains(m.Served, address)
	})
}

// Choose returns the mocks of the providers that the module uses, in the order of their addresses.
func (s *Set) Choose(m Module) ([]providers.Mock, error) {
	if len(s.specs) == 0 {
		return nil, nil
	}
	used, byType := m.uses()
	spared, err := s.spared(m, used)
	if err != nil {
		return nil, err
	}
	stubs := map[string]mock.Stubs{}
	add := func(address string) {
		if stubs[address] == nil && slices.Contains(used, address) {
			stubs[address] = mock.Stubs{}
		}
	}
	for _, spec := range s.specs {
		named, err := m.named(spec, used)
		if err != nil {
			return nil, err
		}
		for _, address := range named {
			add(address)
		}
		for t, stub := range spec.Stubs {
			owners, err := m.owners(spec, t, used, byType)
			if err != nil {
				return nil, err
			}
			for _, address := range owners {
				if add(address); slices.Contains(byType[t], address) || spec.Provider != "" && spec.Provider != All && stubs[address] != nil {
					stubs[address][t] = stub.Over(stubs[address][t])
				}
			}
		}
	}
	var mocks []providers.Mock
	for _, address := range slices.Sorted(maps.Keys(stubs)) {
		if !slices.Contains(spared, address) {
			mocks = append(mocks, providers.Mock{Provider: address, Stubs: stubs[address], Notes: s.notes})
		}
	}
	return mocks, nil
}

// spared returns the providers that are to stay real.
func (s *Set) spared(m Module, used []string) (addresses []string, err error) {
	mocked := map[string]bool{}
	for _, spec := range s.specs {
		switch {
		case spec.Real && (spec.Provider == "" || spec.Provider == All || len(spec.Stubs)+len(spec.RemoteStates) > 0):
			return nil, errors.New("what is to stay real must be one provider, with no stubs")
		case spec.Real && !slices.ContainsFunc(s.specs, func(other Spec) bool { return !other.Real }):
			return nil, fmt.Errorf("%s is to stay real, but nothing is mocked", spec.Provider)
		case spec.Provider == "" || spec.Provider == All:
			continue
		}
		address, err := m.resolve(spec.Provider, used)
		if err != nil {
			return nil, err
		}
		if earlier, again := mocked[address]; again && earlier == spec.Real {
			return nil, fmt.Errorf("%s cannot be both mocked and real", spec.Provider)
		}
		if mocked[address] = !spec.Real; spec.Real {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

// WaitsForNothing reports whether all is mocked that a time_sleep could be waiting for, and the caller has not asked for a real one.
func (s *Set) WaitsForNothing(m Module) bool {
	if len(m.Mocked) == 0 || m.Tree == nil {
		return false
	}
	used, _ := m.uses()
	spared, _ := s.spared(m, used) // Choose has reported an error
	return !slices.ContainsFunc(slices.Concat(m.Outside(), spared), func(address string) bool {
		return !slices.Contains(m.Mocked, address) && sourceOf(address) != scripts
	})
}

// Destroyed tells the mocks that their objects are gone.
func (s *Set) Destroyed() { s.notes.Destroyed() }

// named returns the providers that a spec names.
func (m Module) named(spec Spec, used []string) ([]string, error) {
	switch {
	case spec.Provider == All:
		return append(slices.DeleteFunc(m.Outside(), func(address string) bool { return sourceOf(address) == scripts }), m.Mocked...), nil
	case spec.Provider != "":
		address, err := m.resolve(spec.Provider, used)
		return []string{address}, err
	case len(spec.Stubs)+len(spec.RemoteStates) == 0:
		return nil, errors.New("a mock names no provider, and has no stub that would")
	default:
		return nil, nil
	}
}

// resolve is [providers.Resolve], but also knows the name of a provider that only the state still uses.
func (m Module) resolve(name string, used []string) (string, error) {
	address, err := providers.Resolve(name, m.Tree, m.Tofu)
	if i := slices.IndexFunc(used, func(other string) bool { return path.Base(other) == name }); err == nil && i >= 0 && !slices.Contains(used, address) {
		return used[i], nil
	}
	return address, err
}

// owners returns the providers that a stub is for. Where the module lacks the type, its name tells
// the provider, so that a mock file never leaves real what it mocks in another module.
func (m Module) owners(spec Spec, t mock.Type, used []string, byType map[mock.Type][]string) ([]string, error) {
	if spec.Provider != "" && spec.Provider != All {
		return m.named(spec, used)
	}
	prefix, _, _ := strings.Cut(t.Name, "_")
	if prefix == "terraform" {
		return nil, fmt.Errorf("stub for %s: it is part of Terraform, and cannot be mocked", t.Name)
	}
	address, err := m.resolve(prefix, used)
	if byType[t] != nil {
		err = nil
	}
	return append(slices.Clone(byType[t]), address), err
}

// CheckUse fails for each mock and stub that neither this module nor an earlier version has used.
func (s *Set) CheckUse(m Module) error {
	if len(s.specs) == 0 {
		return nil
	}
	used, byType := m.uses()
	for _, spec := range s.specs {
		usage := s.usage(spec)
		if named, _ := m.named(spec, used); spec.Provider != "" && spec.Provider != All {
			use := item{used: slices.Contains(used, named[0])}
			if len(used) > 0 && spec.Shared == nil {
				use.hint = "; it uses " + strings.Join(used, ", ")
			}
			usage.note(fmt.Sprintf(map[bool]string{false: "cannot mock %s", true: "cannot leave %s real"}[spec.Real], spec.Provider), use)
		}
		for t := range spec.Stubs {
			var others []string
			for other := range byType {
				if other.Kind == t.Kind {
					others = append(others, other.Name)
				}
			}
			slices.Sort(others)
			usage.note("the stub for the "+t.String()+" has no effect", item{used: byType[t] != nil, hint: suggest.Hint(t.Name, others)})
		}
		noteRemoteStates(usage, spec, m.Tree)
	}
	return s.own.Unused("the module does not use it")
}

// CheckEffect fails for each value of a stub that found no place in the objects planned so far.
func (s *Set) CheckEffect() error {
	effects, own := s.notes.Effects(), NewUsage()
	for _, spec := range s.specs {
		usage := own
		if spec.Shared != nil {
			usage = spec.Shared
		}
		for t, stub := range spec.Stubs {
			for name := range stub.Values {
				origin := madeup.Origin{Kind: string(t.Kind), Type: t.Name, Attribute: name}
				if used, offered := effects[origin]; offered {
					usage.note("the stub for "+origin.String()+" has no effect",
						item{used: used, why: "in every such object, the configuration sets it or the provider does not compute it"})
				}
			}
		}
	}
	return own.Unused("")
}
