package inputs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs/values"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Later is the expression that stands for a string which is not known until apply.
const Later = "terraform_data.later.output"

// A Probe is an input in which one variable is given as only a calling module can give it: in part unknown, or sensitive.
type Probe struct {
	Input
	Argument string // of the module block, as in: arns = [terraform_data.later.output]
}

// A caller takes these from other resources, or keeps them secret. A switch, a size, a name of its own choosing and what it
// only looks up it knows, and a module may rely on that.
var (
	referenceName = regexp.MustCompile(`_id$|(^|_)(ids|arns?|self_links?|endpoint|json|policies)$`)
	knownName     = regexp.MustCompile(`(account|tenant|subscription|project|organization|org|folder|statement|rule|origin|target|bucket|ami|image|snapshot|zone)_ids?$|` +
		`^existing_|permissions_boundary|lifecycle_policy`)
	referenceText = regexp.MustCompile(`^(arn:|\{\s*"Version")`)
	secretName    = regexp.MustCompile(`(^|_)(password|secret|token|private_key|credential|connection_string)s?$`)
)

// warnsOff matches the description of a variable that callers are told not to use, or not with such values.
var warnsOff = regexp.MustCompile(`(?i)deprecated|must be known|known (at|during|before) (the )?(plan|apply)|not be (computed|unknown)`)

// A hiding says what a caller writes for one part of a value, or "" if that is plain. Label names the part.
type hiding func(label string, declared cty.Type, part cty.Value) string

func unknown(label string, _ cty.Type, part cty.Value) string {
	if part.Type() == cty.String && part.AsString() != "" && !knownName.MatchString(label) &&
		(referenceName.MatchString(label) || referenceText.MatchString(part.AsString())) {
		return Later
	}
	return ""
}

// sensitive hides secrets, but not the objects that describe them.
func sensitive(label string, declared cty.Type, part cty.Value) string {
	if declared.IsCollectionType() {
		declared = declared.ElementType()
	}
	if secretName.MatchString(label) && !declared.IsObjectType() && !isBlank(part) && holdsText(part) {
		return "sensitive(" + Written(part) + ")"
	}
	return ""
}

// holdsText reports whether a value is a string, or has one as an element.
func holdsText(value cty.Value) bool {
	isText := func(v cty.Value) bool { return v.Type() == cty.String }
	return isText(value) || value.CanIterateElements() && slices.ContainsFunc(value.AsValueSlice(), isText)
}

// Written returns a value as HCL on one line.
func Written(value cty.Value) string {
	text, _ := (&variable{}).hide(value, cty.DynamicPseudoType, "", func(string, cty.Type, cty.Value) string { return "" })
	return text
}

// hide returns a value as HCL with some parts hidden, and the value with those parts unknown.
func (v *variable) hide(value cty.Value, typ cty.Type, label string, how hiding) (string, cty.Value) {
	if value.IsNull() {
		return "null", value
	} else if text := how(label, typ, value); text != "" {
		return text, cty.UnknownVal(value.Type())
	} else if !value.CanIterateElements() {
		return string(hclwrite.TokensForValue(value).Bytes()), value
	}
	c := takeApart(value)
	texts := make([]string, len(c.parts))
	for i, part := range c.parts {
		inner, innerLabel, key := cty.DynamicPseudoType, label, ""
		if typ.IsCollectionType() {
			inner = typ.ElementType()
		}
		if c.names != nil {
			if typ.IsObjectType() && typ.HasAttribute(c.names[i]) {
				inner = typ.AttributeType(c.names[i])
			}
			if !v.proposal.IsGuess(c.names[i]) && (!typ.IsMapType() || v.proposal.Needs(c.names[i])) {
				innerLabel = c.names[i]
			}
			if key = c.names[i] + " = "; !hclsyntax.ValidIdentifier(c.names[i]) || c.names[i] == "for" {
				key = Written(cty.StringVal(c.names[i])) + " = "
			}
		}
		texts[i], c.parts[i] = v.hide(part, inner, innerLabel, how)
		texts[i] = key + texts[i]
	}
	if c.names == nil {
		return "[" + strings.Join(texts, ", ") + "]", c.value()
	}
	return strings.Replace("{ "+strings.Join(texts, ", ")+" }", "{  }", "{}", 1), c.value()
}

// Probes returns small inputs that between them bring an unknown or a sensitive part of each variable to each count and
// for_each that it bears on.
func (s *Search) Probes() (probes []Probe) {
	for _, name := range Input(s.base).Names() {
		v := s.byName[name]
		if v.secret || v.pinned || warnsOff.MatchString(v.description) {
			continue
		}
		for _, how := range []hiding{unknown, sensitive} {
			first := len(probes)
			for _, g := range s.blocks {
				reaches := func(in Input) bool { return s.bringsHidden(in, v, how, g.site) }
				if g.site.Repetition() == nil || !slices.Contains(g.inputs, v.name) ||
					slices.ContainsFunc(probes[first:], func(p Probe) bool { return reaches(p.Input) }) {
					continue
				}
				if in := s.smallest(g, v, reaches); in != nil {
					if text, hidden := v.hide(s.valueOf(in, v.name), v.Type, v.name, how); !s.hidesAName(in, v, text) && !s.hasWayRound(in, v, hidden, g) {
						probes = append(probes, Probe{in, v.name + " = " + text})
					}
				}
			}
		}
	}
	return probes
}

// bringsHidden reports whether the hidden parts of v in an input may matter to the repetition of a site.
func (s *Search) bringsHidden(in Input, v *variable, how hiding, site *forecast.Site) bool {
	text, hidden := v.hide(s.valueOf(in, v.name), v.Type, v.name, how)
	if hidden.IsWhollyKnown() {
		return false
	}
	reaches, byKey := s.Forecast(in.With(Input{v.name: hidden})).Reaches(site), site.Attrs["for_each"] != nil
	if strings.Contains(text, Later) { // which a dynamic block can wait for
		return site.Type != "dynamic" && (reaches == forecast.Maybe || byKey && reaches == forecast.Yes)
	}
	return byKey && reaches != forecast.No
}

// hidesAName reports whether a variable, written as text, leaves unknown an id that the module gives to an object of
// its own, as the table_id of a google_bigquery_table. A caller chooses that, whatever the variable calls it.
func (s *Space) hidesAName(in Input, v *variable, text string) bool {
	f, given := s.Forecast(in), values.Scalars(s.valueOf(in, v.name))
	isHidden := func(id cty.Value) bool {
		return id.IsKnown() && !id.IsNull() && id.Type() == cty.String && slices.Contains(given, id.AsString()) && !strings.Contains(text, Written(id))
	}
	for _, site := range s.config.Sites {
		for name, attr := range site.Attrs {
			if site.Type == "resource" && strings.HasSuffix(site.Labels[0]+"_id", "_"+name) && slices.ContainsFunc(f.Values(site, attr), isHidden) {
				return true
			}
		}
	}
	return false
}

// hasWayRound reports whether the module lets a caller settle a count that the hidden value of v leaves open:
// with one more variable set, or a switch within that value, the plan has the same blocks as for the plain value.
func (s *Space) hasWayRound(in Input, v *variable, hidden cty.Value, g gate) bool {
	plain, open := s.Forecast(in), in.With(Input{v.name: hidden})
	if s.Forecast(open).Reaches(g.site) != forecast.Maybe || plain.Reaches(g.site) == forecast.Maybe {
		return false
	}
	settles := func(name string, value cty.Value) bool {
		trial := open.With(Input{name: value})
		f := s.Forecast(trial)
		return !s.IsRejected(trial) && !slices.ContainsFunc(f.Values(g.site, g.site.Attrs["for_each"]), hasUnknownKey) && !slices.ContainsFunc(s.blocks, func(b gate) bool {
			return (b.site == g.site || slices.Contains(b.inputs, name)) && f.Reaches(b.site) != plain.Reaches(b.site)
		})
	}
	whole := v.Convert(hidden)
	for path, part := range cty.DeepValues(whole) {
		if part.Type() == cty.Bool && (settles(v.name, replaced(whole, path, cty.True)) || settles(v.name, replaced(whole, path, cty.False))) {
			return true
		}
	}
	return slices.ContainsFunc(s.varying(g.inputs), func(other *variable) bool {
		return other != v && slices.ContainsFunc(other.choices, func(c *choice) bool { return settles(other.name, c.value) })
	})
}

// hasUnknownKey reports whether a value is a set with an unknown element, which no for_each takes though its size is known.
func hasUnknownKey(value cty.Value) bool { return value.Type().IsSetType() && !value.IsWhollyKnown() }

// smallest returns a small input that wanted holds for, with the block of g switched on and some value of v, or else nil.
func (s *Search) smallest(g gate, v *variable, wanted func(Input) bool) Input {
	fits := func(in Input) bool { return wanted(in) && !s.IsRejected(in) }
	start := Input{}
	s.reach(start, g, nil)
	for _, careful := range []bool{true, false} { // a repetition fails before a provider sees the block, so a bad value may do
		for _, c := range v.choices {
			if in := start.With(Input{v.name: c.value}); wanted(in) && (!careful || !c.banned && s.repair(in, nil)) && fits(in) {
				return s.Simplest(Fewest(in, fits), fits)
			}
		}
	}
	return nil
}

// Value returns what a variable is in an input, and whether that is a secret.
func (s *Space) Value(in Input, name string) (_ cty.Value, secret bool) {
	return s.valueOf(in, name), s.byName[name].secret
}

// Recall returns the input that [Space.Shown] has shown. It fails if that hid a secret, or if a variable is now pinned.
// The input is nil if the module no longer takes it.
func (s *Space) Recall(shown tfvars.Values) (Input, error) {
	in := Input{}
	for name, given := range shown {
		v := s.byName[name]
		value, err := vars.FromGo(given)
		switch {
		case strings.Contains(fmt.Sprint(given), redact.Mark):
			return nil, fmt.Errorf("%s holds a secret", name)
		case err != nil || v == nil || !v.Convert(value).IsWhollyKnown():
			return nil, nil //nolint:nilerr // the module no longer takes it
		case v.pinned && !forecast.Same(v.Convert(value), s.base[name]):
			return nil, fmt.Errorf("%s is pinned", name)
		}
		in[name] = value
	}
	return in, nil
}
