package inputs

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs/values"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Space is the inputs that may be tried.
type Space struct {
	config     *forecast.Config
	base       map[string]cty.Value
	variables  []*variable // those that can vary, by name
	byName     map[string]*variable
	conditions []gate // validations and preconditions
	blocks     []gate // resources, modules and dynamic blocks that the variables can switch on
}

// A gate is a site, and the variables that decide it.
type gate struct {
	site   *forecast.Site
	inputs []string
}

type variable struct {
	*source.Variable
	name        string
	description string
	invitesNull bool // it says nullable = true
	secret      bool
	madeUp      bool // its base value is generated
	pinned      bool
	listed      bool // its values are the caller's
	proposal    values.Proposal
	choices     []*choice   // the first is the base value
	strikes     int         // the times that it was to blame for noise
	rejected    []cty.Value // one for each of its validations that some value fails
}

// A choice is one value of a variable.
type choice struct {
	value  cty.Value
	trust  values.Trust
	banned bool // it has led to noise
	plans  int
}

// maxChoices is the number of values for one variable.
const maxChoices = 64

// Options limit the values that variables take.
type Options struct {
	Pin    []string         // the variables that keep their base values
	Values map[string][]any // the values to try for a variable, in place of generated ones
	MadeUp []string         // the variables whose base values are generated, and so no example of what the module takes
	Other  *forecast.Config // another version of the module, whose values are tried too
}

// NewSpace returns the inputs around a base that plans, whose variables are in set. Those that set lacks are unknown: see [Space.Required].
func NewSpace(config *forecast.Config, set *tfvars.Set, o Options, random *rand.Rand) (*Space, error) {
	s := &Space{config: config, base: map[string]cty.Value{}, byName: map[string]*variable{}}
	public, err := s.declare(set)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(o.Pin, slices.Sorted(maps.Keys(o.Values))) {
		if s.byName[name] == nil {
			return nil, fmt.Errorf("the module has no variable %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(s.byName))))
		}
	}
	for _, name := range o.MadeUp {
		s.byName[name].madeUp = true
		delete(public, name)
	}
	own := s.findGates()
	proposals := values.Propose(config, public, random)
	s.borrow(proposals, o.Other, public, random)
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		v := s.byName[name]
		if listed, isListed := o.Values[name]; isListed {
			v.listed = true
			if v.proposal.Values, err = v.parse(listed); err != nil {
				return nil, err
			}
		} else {
			v.proposal = proposals[name]
		}
		if v.pinned = slices.Contains(o.Pin, name); !v.pinned {
			s.choose(v, own[name], random)
		}
		if len(v.choices) > 1 {
			s.variables = append(s.variables, v)
		}
	}
	return s, nil
}

// declare reads the root variables and their base values. It returns those that are no secrets.
func (s *Space) declare(set *tfvars.Set) (public map[string]cty.Value, err error) {
	public = map[string]cty.Value{}
	for _, site := range s.config.Sites {
		if site.Variable == nil || site.Parent != nil {
			continue
		}
		given, has := set.Variable(site.Labels[0])
		v := &variable{Variable: site.Variable, name: site.Labels[0], secret: given.Sensitive || given.Ephemeral || site.Literal("sensitive") == "true"}
		v.description, v.invitesNull = site.Literal("description"), site.Literal("nullable") == "true"
		if !has {
			s.byName[v.name], s.base[v.name], v.choices = v, cty.DynamicVal, []*choice{{value: cty.DynamicVal}}
			continue
		}
		var text json.RawMessage
		var value cty.Value
		if err = given.Value.Decode(&text); err == nil {
			value, err = vars.FromGo(text)
		}
		if err != nil {
			return nil, fmt.Errorf("read the base value of %s: %w", v.name, err)
		}
		s.byName[v.name], s.base[v.name] = v, v.Convert(value)
		if v.choices = []*choice{{value: s.base[v.name]}}; !v.secret {
			public[v.name] = s.base[v.name]
		}
	}
	return public, nil
}

// findGates lists the conditions and the blocks. It returns the conditions that one variable decides alone, by its name.
func (s *Space) findGates() map[string][]*forecast.Site {
	own, base := map[string][]*forecast.Site{}, s.Forecast(nil)
	for _, site := range s.config.Sites {
		switch g := (gate{site, s.config.Inputs(site)}); {
		case site.Type == "variable", site.Type == "output":
		case !site.IsCondition():
			s.blocks = append(s.blocks, g)
		case base.Rejects(site) != forecast.Yes: // or else the forecast is wrong about it, since the base plans
			if s.conditions = append(s.conditions, g); len(g.inputs) == 1 {
				own[g.inputs[0]] = append(own[g.inputs[0]], site)
			}
		}
	}
	return own
}

// parse converts the values that the caller has listed.
func (v *variable) parse(listed []any) (all []cty.Value, err error) {
	for i, given := range listed {
		value, err := vars.FromGo(given)
		if err != nil || !v.Convert(value).IsWhollyKnown() {
			return nil, fmt.Errorf("value %d listed for %s does not fit its type", i+1, v.name)
		}
		all = append(all, value)
	}
	return all, nil
}

// probes are values that nobody would write. They serve only to make validations reject.
var probes = []cty.Value{cty.NumberIntVal(-1), cty.NumberIntVal(1e9), cty.StringVal("?")}

// choose makes the variable's choices from the proposed values that differ, and that its own conditions accept.
func (s *Space) choose(v *variable, conditions []*forecast.Site, random *rand.Rand) {
	seen, rejecting := map[string]bool{v.key(s.base[v.name]): true}, map[*forecast.Site]bool{}
	for i, value := range slices.Concat(v.proposal.Values, probes) {
		key := v.key(value)
		if seen[key] || !v.Convert(value).IsWhollyKnown() {
			continue
		}
		seen[key] = true
		f, accepted := s.config.For(Input{v.name: value}), true
		for _, site := range conditions {
			if f.Rejects(site) == forecast.Yes {
				if accepted = false; !rejecting[site] && site.Type == "validation" {
					rejecting[site], v.rejected = true, append(v.rejected, value)
				}
			}
		}
		if accepted && i < len(v.proposal.Values) {
			v.choices = append(v.choices, &choice{value: value, trust: v.proposal.Trust(value)})
		}
	}
	if len(v.choices) > maxChoices {
		rest := v.choices[maxPaired:]
		random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
		v.choices = v.choices[:maxChoices]
	}
}

// key returns the same text for values that the module cannot tell apart.
func (v *variable) key(value cty.Value) string {
	if value = v.Convert(value); value.IsNull() {
		return "null"
	}
	return value.GoString()
}

// Key returns the same text for inputs that the module cannot tell apart.
func (s *Space) Key(in Input) string {
	var key strings.Builder
	for _, name := range in.Names() {
		if v := s.byName[name]; !forecast.Same(v.Convert(in[name]), s.base[name]) {
			fmt.Fprintf(&key, "%s=%s\n", name, v.key(in[name]))
		}
	}
	return key.String()
}

// IsBlank reports whether a variable's base value is null, empty or zero.
func (s *Space) IsBlank(name string) bool { return isBlank(s.base[name]) }

// valueOf returns what a variable is in an input, or else in the base.
func (s *Space) valueOf(in Input, name string) cty.Value {
	if value, set := in[name]; set {
		return value
	}
	return s.base[name]
}

// Forecast returns what is known of the plan of in without planning it.
func (s *Space) Forecast(in Input) *forecast.Forecast { return s.config.For(in, s.base) }

// RejectedInputs returns a few inputs that between them make each validation reject, if any value tried does.
func (s *Space) RejectedInputs(most int) (inputs []Input) {
	for _, v := range s.variables {
		for i, value := range v.rejected {
			if i == len(inputs) {
				inputs = append(inputs, Input{})
			}
			inputs[i][v.name] = value
		}
	}
	return inputs[:min(len(inputs), most)]
}

// IsRejected reports whether a validation or a precondition is sure to reject an input.
func (s *Space) IsRejected(in Input) bool {
	f := s.Forecast(in)
	return slices.ContainsFunc(s.conditions, func(c gate) bool { return in.SetsAny(c.inputs) && f.Rejects(c.site) == forecast.Yes })
}
