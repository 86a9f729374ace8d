package values

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
)

// parsers gives, for each function that takes a string apart, the argument that holds it and its form if that is known.
var parsers = map[string]struct {
	argument int
	form     string
}{
	"cidrsubnet": {0, "network"}, "cidrsubnets": {0, "network"}, "cidrhost": {0, "network"}, "cidrnetmask": {0, "network"},
	"jsondecode": {0, "json"}, "yamldecode": {0, "json"}, "tonumber": {0, "number"}, "parseint": {0, "number"},
	"base64decode": {0, "base64"}, "timeadd": {0, "timestamp"}, "formatdate": {1, "timestamp"},
	"split": {1, ""}, "csvdecode": {0, ""}, "tobool": {0, ""}, "format": {0, ""}, "templatefile": {0, ""},
}

// call notes how a function uses its arguments. Needed means that nothing catches its failure.
func (r reader) call(e *hclsyntax.FunctionCallExpr, needed bool) {
	args := append(slices.Clone(e.Args), nil, nil, nil) // so that a call with too few needs no care
	switch e.Name {
	case "try", "can":
		r.attempt(e)
	case "lookup":
		r.index(args[0], args[1], args[2] == nil)
		r.fallback(&hclsyntax.IndexExpr{Collection: args[0], Key: args[1]}, args[2])
	case "contains", "index":
		if equate(r.elements(args[0]), r.value(args[1])); e.Name == "index" && needed {
			r.value(args[1]).parse("")
		}
	case "setsubtract", "setintersection":
		equate(r.elements(args[0]), r.elements(args[1]))
	case "element", "one", "keys", "values", "toset", "flatten":
		r.elements(args[0])
	case "startswith", "strcontains", "endswith":
		fitAffix(r.value(args[0]), r.value(args[1]), e.Name == "endswith")
	case "regex", "regexall":
		if fitPattern(r.value(args[1]), r.value(args[0])); e.Name == "regex" && needed {
			r.value(args[1]).parse("")
		}
	}
	if strings.HasPrefix(e.Name, "cidr") {
		for _, number := range args[1:] {
			r.value(number).parse("number")
		}
	}
	if parser, known := parsers[e.Name]; known {
		r.value(args[parser.argument]).parse(parser.form)
	} else if strings.HasPrefix(e.Name, "file") || strings.HasPrefix(e.Name, "provider::") {
		r.value(args[0]).parse("")
	}
}

// attempt reads a call of try or can. Only the last argument of try has no fallback.
func (r reader) attempt(e *hclsyntax.FunctionCallExpr) {
	for i, arg := range e.Args {
		if i > 0 {
			r.fallback(&hclsyntax.FunctionCallExpr{Name: "try", Args: e.Args[:i]}, arg)
		}
		if e.Name == "can" || i < len(e.Args)-1 {
			_ = hclsyntax.VisitAll(arg, func(node hclsyntax.Node) hcl.Diagnostics { // the visitor returns none
				if within, ok := node.(hclsyntax.Expression); ok {
					r.guarded[within] = true
				}
				return nil
			})
		}
	}
}

// fallback notes that what stands in for a value is an example of it.
func (r reader) fallback(value, standIn hclsyntax.Expression) {
	for _, example := range r.value(standIn).constants {
		for _, u := range r.trace(value, flow.Part{flow.Size}).inputs {
			if u.typ == cty.DynamicPseudoType || u.typ == example.Type() {
				u.learn(example)
			}
		}
	}
}

func fitAffix(subject, affixes operand, suffix bool) {
	for _, u := range subject.inputs {
		for _, affix := range affixes.texts() {
			if suffix {
				u.guesses = append(u.guesses, "example"+affix)
			} else {
				u.guesses = append(u.guesses, affix+"example")
			}
		}
	}
}

// fitPattern notes strings that match patterns, unless the likely one for the subject's name does.
// If a pattern only lists them, as ^(a|b)$ does, they are no guesses.
func fitPattern(subject, patterns operand) {
	for _, pattern := range patterns.texts() {
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			continue
		}
		matches, exact := spell(parsed.Simplify())
		for _, u := range subject.inputs {
			likely := sample("", []string{u.name}, 0)
			fits, _ := regexp.MatchString(pattern, likely) // it has been parsed
			for _, match := range matches {
				if exact && strings.HasPrefix(pattern, "^") && strings.HasSuffix(pattern, "$") {
					u.compare(cty.StringVal(match))
				} else if match != "" && (likely == "" || !fits) {
					u.guesses = append(u.guesses, match)
				}
			}
		}
	}
}

// spell returns some strings that match re, and whether it spells them all out.
func spell(re *syntax.Regexp) (matches []string, exact bool) {
	const most, fewRunes = 16, 4
	matches, exact = []string{""}, true
	switch re.Op {
	case syntax.OpLiteral:
		return []string{string(re.Rune)}, true
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		var members []string
		for _, c := range "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-_./:@ " {
			for bounds := range slices.Chunk(re.Rune, 2) {
				if bounds[0] <= c && c <= bounds[1] {
					members = append(members, string(c))
				}
			}
		}
		if len(members) == 0 || len(members) > fewRunes {
			return append(members, "a")[:1], false
		}
		return members, true
	case syntax.OpStar, syntax.OpPlus:
		matches, _ = spell(re.Sub[0])
		return []string{strings.Repeat(matches[0], 3)}, false
	case syntax.OpAlternate:
		matches = nil
		fallthrough
	case syntax.OpQuest:
		for _, sub := range re.Sub {
			more, all := spell(sub)
			matches, exact = append(matches, more...), exact && all
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			tails, all := spell(sub)
			var longer []string
			for _, head := range matches {
				for _, tail := range tails {
					longer = append(longer, head+tail)
				}
			}
			matches, exact = longer[:min(len(longer), most)], exact && all
		}
	}
	return matches[:min(len(matches), most)], exact
}
