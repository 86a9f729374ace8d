package mockset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A marker marks one plan or state.
type marker struct {
	plan *tfplan.Plan
	run  *suiteRun // nil outside a suite

	variables eval.Given // those that are made up are unknown

	mark          func(v tfplan.Value, why string, parts ...string)
	markCount     func(why string, blocks []tfaddr.Address)
	markCondition func(address, why string)

	instances map[tfaddr.Address][]*tfplan.Change // by block
	madeUp    map[tfaddr.Address][]madeUpValue    // as they will be after apply, by [holderOf]
}

type madeUpValue struct {
	tfplan.Value
	place mock.Place
}

// Mark marks what is guessed or made up in a plan or a state of the module, which must not be shared yet.
// Variables is the module's variable file, and inputs lead to the parts of that which another sandbox made up.
func (s *Set) Mark(plan *tfplan.Plan, tree *source.Tree, variables []byte, inputs []tfaddr.Path) {
	if len(s.specs)+len(inputs) > 0 {
		s.mark(&marker{plan: plan, variables: eval.Files(variables)}, tree, inputs)
	}
}

// KeepHistory lets plans be marked after their objects have changed or gone, until the result is called.
func (s *Set) KeepHistory() (drop func()) { return s.notes.KeepHistory() }

func (s *Set) mark(m *marker, tree *source.Tree, inputs []tfaddr.Path) {
	m.instances, m.madeUp = map[tfaddr.Address][]*tfplan.Change{}, map[tfaddr.Address][]madeUpValue{}
	m.mark, m.markCount, m.markCondition = m.plan.MarkMadeUp(func(text string) string {
		origin := s.notes.OriginIn(text)
		if origin == (madeup.Origin{}) && madeup.Token.MatchString(text) {
			return madeup.Elsewhere.Advice()
		}
		return origin.Advice()
	})
	findings := s.notes.Findings()
	for _, c := range m.plan.Resources() {
		m.instances[c.Address.Block()] = append(m.instances[c.Address.Block()], c)
		if engines := m.markEngineMocked(c, findings); !engines && s.notes.Mocks(c.Provider) {
			m.markObject(c, s.notes, findings)
		}
	}
	m.spreadGuesses()
	m.addVariables(inputs)
	m.addEarlier()
	if m.addUnlisted(tree, s.notes); len(m.madeUp) == 0 {
		return
	}
	for again := true; again; again = m.spreadToLookups() || m.spreadToResults(tree, s.notes) {
		m.spreadValues(tree)
	}
	m.markConditions(tree)
}

// holderOf returns the address of the block that is read, or one that stands for the root variable.
func holderOf(r flow.Read) tfaddr.Address {
	if r.Block == nil {
		return tfaddr.Address{Type: "var", Name: r.Variable}
	}
	return r.Address()
}

func (m *marker) markObject(c *tfplan.Change, notes *mock.Notes, findings map[mock.Fingerprint]mock.Finding) {
	t := typeOf(c)
	existing := func(object tfplan.Value) mock.Finding {
		if object.Kind() != tfplan.Object {
			return mock.Finding{}
		} else if found, seen := findings[fingerprint(t, false, object)]; seen {
			return found
		}
		return notes.Presume(c.Provider, t)
	}
	found := existing(c.Before)
	if m.plan.IsState() {
		found = mock.Finding{Before: found.Before, After: found.Before} // whatever a plan has said since
	}
	switch c.Action {
	case tfplan.NoOp, tfplan.Update, tfplan.Move, tfplan.Import:
		c.Guess = m.brief(found.Guess)
		for _, place := range found.Repeated {
			if rules, _ := m.plan.Lifecycle(c.Address); !rules.Ignores(place.Path) { // without them, it is a guess
				c.Guess = cmp.Or(c.Guess, place.Advice())
			}
		}
	case tfplan.Read:
		found.After = nil
	default:
		if found.After = findings[fingerprint(t, true, c.After)].After; c.Reason == "replace_because_cannot_update" {
			c.Guess = m.brief(found.Guess)
		}
	}
	if m.run != nil && m.run.Applies() { // its plan was made from the states before and after
		c.Guess, found.After = "", existing(c.After).Before
	}
	for _, place := range found.Before {
		for _, v := range valuesAt(c.Before, place.Path) {
			m.mark(v, place.Advice())
		}
	}
	for _, place := range found.After {
		for _, v := range valuesAt(c.After, place.Path) {
			m.addSource(c, v, place)
		}
	}
}

func typeOf(c *tfplan.Change) mock.Type {
	if c.Address.Mode == tfaddr.Data {
		return mock.Type{Kind: mock.DataSource, Name: c.Address.Type}
	}
	return mock.Type{Kind: mock.Resource, Name: c.Address.Type}
}

// brief returns the start of a text that may quote a provider's error, masked and on one line.
func (m *marker) brief(text string) string {
	const most = 300
	if text == "" {
		return ""
	}
	line := strings.Join(strings.Fields(m.plan.Mask(text)), " ") // in this order, or half a secret would be left
	if short := fmt.Sprintf("%.*s", most, line); len(short) < len(line) {
		return short + "…"
	}
	return line
}

func fingerprint(t mock.Type, planned bool, object tfplan.Value) mock.Fingerprint {
	attributes := map[string]string{}
	for name, v := range object.Members() {
		attributes[name] = text(v)
	}
	return mock.NewFingerprint(t, planned, attributes)
}

// text returns v if it is a string, or else "".
func text(v tfplan.Value) string {
	if v.Kind() != tfplan.String {
		return ""
	}
	s, _ := tfplan.As[string](v.AllowMadeUp()) // it is one
	return s
}

func partsOf(v tfplan.Value) []tfplan.Value {
	return slices.AppendSeq(v.Elements(), maps.Values(v.Members()))
}

// valuesAt returns the parts of v at a path. Unlike [tfplan.Value.Walk] it makes no new value of them, which could not be marked.
func valuesAt(v tfplan.Value, path tfaddr.Path) (found []tfplan.Value) {
	switch kind := v.Kind(); {
	case kind == tfplan.Absent || kind == tfplan.Unknown:
	case len(path) == 0:
		found = append(found, v)
	case path[0].IsSplat():
		for _, element := range v.Elements() {
			found = append(found, valuesAt(element, path[1:])...)
		}
	case kind == tfplan.List || kind == tfplan.Object:
		found = valuesAt(v.Walk(path[:1]), path[1:])
	}
	return found
}

// spreadGuesses marks what depends on a guess. If an object is replaced after all, what uses its id changes too.
func (m *marker) spreadGuesses() {
	guessed := slices.DeleteFunc(m.plan.Resources(), func(c *tfplan.Change) bool { return c.Guess == "" })
	done := map[[2]string]bool{}
	for _, c := range guessed {
		block := c.Address.Block().String()
		if done[[2]string{block, string(c.Action)}] {
			continue
		}
		done[[2]string{block, string(c.Action)}] = true
		dependents := slices.Collect(maps.Keys(m.instances)) // without a graph, any may be one
		if graph, err := m.plan.Graph(); err == nil {
			dependents, _ = graph.AllDependents(block) // the block is in the graph
		}
		for _, dependent := range dependents {
			for _, other := range m.instances[dependent] {
				stays := other.Action == tfplan.NoOp || other.Action == tfplan.Update || other.Action == tfplan.Move
				if dependent.Mode == tfaddr.Managed && !other.Skipped && (stays || other.Action == tfplan.Replace && c.Action == tfplan.Replace) {
					other.Guess = cmp.Or(other.Guess, "it depends on "+c.Name()+", whose action is a guess")
				}
			}
		}
	}
}
