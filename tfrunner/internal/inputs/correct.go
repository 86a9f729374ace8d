package inputs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs/values"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// Suspects returns the variables whose made-up values may be all that is behind a fault of some kind.
func (s *Space) Suspects(in Input, kind FaultKind) []string {
	return slices.DeleteFunc(in.Names(), func(name string) bool {
		trust := s.byName[name].proposal.Trust(in[name])
		return kind == FailedCheck || trust == values.Known || trust == values.Guessed && kind != BadValue
	})
}

// FailsForAny reports whether the expression at a place is sure to fail whatever the elements of the suspects' values are.
// Their shape is then not to blame.
func (s *Space) FailsForAny(in Input, place forecast.Place) bool {
	vague := in.With(nil)
	for _, name := range s.Suspects(in, Evaluation) {
		if vague[name] = cty.DynamicVal; in[name].CanIterateElements() {
			c := takeApart(in[name])
			c.parts = slices.Repeat([]cty.Value{cty.DynamicVal}, len(c.parts))
			vague[name] = c.value()
		}
	}
	return s.Forecast(vague).Fails(place)
}

// Strike notes that one variable alone was to blame. If that goes on, it takes no more guessed values.
func (s *Space) Strike(name string) {
	const patience = 8 // choices for each strike beyond the first two
	v := s.byName[name]
	if v.strikes++; v.strikes >= 2+len(v.choices)/patience {
		for _, c := range v.choices {
			c.banned = c.banned || c.trust != values.Known
		}
	}
}

// Correct reports whether a fault quotes a made-up string or number of the input's. If so, it takes the guesses at
// that attribute out of the variable's choices, or replaces them with what the fault says is allowed.
func (s *Space) Correct(in Input, kind FaultKind, summary, detail string) (quoted bool) {
	if kind == FailedCheck || kind == Combination || summary == "Duplicate object key" {
		return false
	}
	text := strings.TrimSpace(summary + " " + detail)
	var culprits, named []leaf
	for _, name := range in.Names() {
		mayMisfit := kind == BadValue || s.byName[name].proposal.Trust(in[name]) == values.Dubious // a declared shape is no guess
		s.byName[name].rewrite(in[name], name, func(at leaf, guess cty.Value) (cty.Value, bool) {
			if quotes(text, guess, kind) || mayMisfit && strings.Contains(text, `Inappropriate value for attribute "`+at.label+`"`) {
				if culprits = append(culprits, at); strings.Contains(text, at.label) {
					named = append(named, at)
				}
			}
			return guess, true
		})
	}
	if len(named) > 0 { // several attributes may hold the same number
		culprits = named
	}
	for _, at := range culprits {
		if kind == BadValue || requiredType.MatchString(text) {
			at.replace(allowedBy(text))
		} else {
			at.replace(nil)
		}
	}
	return len(culprits) > 0
}

// quotes reports whether text quotes a value. One that could be there by chance counts only as a provider quotes it.
func quotes(text string, value cty.Value, kind FaultKind) bool {
	const distinctive = 4
	literal := values.Scalars(value)[0]
	if value.Type() == cty.String && len(literal) >= distinctive {
		return regexp.MustCompile(`(?i)(^|[^\w-])` + regexp.QuoteMeta(literal) + `($|[^\w-])`).MatchString(text)
	}
	return kind == BadValue && regexp.MustCompile(`(?m)got:? ?"?`+regexp.QuoteMeta(literal)+`"?\.?$`).MatchString(text)
}

var (
	allowedStrings = regexp.MustCompile(`(?i)(?:one of|valid values are):? \[?((?:"[^"]*"[, ]*)+)`)
	allowedWords   = regexp.MustCompile(`Valid Values: \[([^]"]+)]`)
	allowedNumbers = regexp.MustCompile(`(?i)one of:? \[([\d ]+)]|range \((\d+) - \d+\)|at least \(?(\d+)|between (\d+) and`)
	exampleID      = regexp.MustCompile(`(?m)^> (/subscriptions/\S+)$`) // as Azure's provider shows one
	requiredType   = regexp.MustCompile(`: a (number|bool) is required|: (list|set|map) of string required`)
	valueOfType    = map[string]cty.Value{
		"number": cty.NumberIntVal(1), "bool": cty.True, "list": cty.EmptyTupleVal, "set": cty.EmptyTupleVal, "map": cty.EmptyObjectVal,
	}
)

// allowedBy returns some of the values that a provider's complaint says it takes.
func allowedBy(text string) (allowed []cty.Value) {
	if match := allowedStrings.FindStringSubmatch(text); match != nil {
		for _, quoted := range regexp.MustCompile(`"([^"]+)"[, ]*`).FindAllStringSubmatch(strings.ReplaceAll(match[1], `""`, ""), -1) {
			allowed = append(allowed, cty.StringVal(quoted[1]))
		}
	} else if match := allowedWords.FindStringSubmatch(text); match != nil {
		for _, word := range strings.Fields(match[1]) {
			allowed = append(allowed, cty.StringVal(word))
		}
	} else if match := exampleID.FindStringSubmatch(text); match != nil {
		return []cty.Value{cty.StringVal(match[1])}
	} else if match := requiredType.FindStringSubmatch(text); match != nil {
		return []cty.Value{valueOfType[match[1]+match[2]]}
	} else if strings.Contains(text, "characters") || strings.Contains(text, "letters") { // any limits are then of a length
		return []cty.Value{cty.StringVal("example1")}
	} else if match := allowedNumbers.FindStringSubmatch(text); match != nil {
		for _, digits := range strings.Fields(strings.Join(match[1:], " ")) {
			allowed = append(allowed, cty.MustParseNumberVal(digits))
		}
	}
	return allowed
}

// A leaf is the strings or numbers of a variable that stand under one attribute name, or else its own name.
type leaf struct {
	*variable
	label string
}

// replace puts the allowed values in the place of the guesses at a leaf, in turn. With none it leaves the guesses out,
// and bans the choices that cannot do without.
func (l leaf) replace(allowed []cty.Value) {
	turn := 0
	for _, c := range l.choices[1:] {
		value, kept := l.rewrite(c.value, l.name, func(at leaf, guess cty.Value) (cty.Value, bool) {
			if at != l || slices.ContainsFunc(allowed, guess.RawEquals) {
				return guess, true
			} else if len(allowed) == 0 {
				return guess, false
			}
			turn++
			l.proposal.Doubt(allowed[turn%len(allowed)])
			return allowed[turn%len(allowed)], true
		})
		if kept && l.Convert(value).IsWhollyKnown() {
			c.value = value
		} else {
			c.banned = true
		}
	}
}

// rewrite calls change for each made-up string and number in a value. If that gives none back, the attribute that
// holds it is left out. If there is none, or the module needs it, rewrite reports false.
func (v *variable) rewrite(value cty.Value, label string, change func(leaf, cty.Value) (cty.Value, bool)) (cty.Value, bool) {
	if value.IsNull() || value.Type() == cty.Bool {
		return value, true
	} else if value.Type().IsPrimitiveType() {
		if v.proposal.IsGuess(values.Scalars(value)[0]) {
			return change(leaf{v, label}, value)
		}
		return value, true
	}
	c := takeApart(value)
	for i, part := range c.parts {
		isAttribute, inner := c.names != nil && !v.proposal.IsGuess(c.names[i]), label
		if isAttribute {
			inner = c.names[i]
		}
		var kept bool
		if c.parts[i], kept = v.rewrite(part, inner, change); !kept && (!isAttribute || v.proposal.Needs(inner)) {
			return value, false
		} else if !kept {
			c = c.without([]int{i}, nil)
		}
	}
	return c.value(), true
}
