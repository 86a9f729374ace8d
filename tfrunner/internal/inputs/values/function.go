package values

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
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

// function returns what a call may evaluate to, and notes how it uses the inputs.
func (r reader) function(call *hclsyntax.FunctionCallExpr) flows {
	if call.Name == "try" || call.Name == "can" {
		return r.attempt(call)
	}
	args := r.all(call.Args)
	if call.ExpandFinal {
		args[len(args)-1] = args[len(args)-1].elements()
	}
	args = append(args, nil, nil, nil) // so that a call with too few needs no care

	switch call.Name {
	case "coalesce", "coalescelist", "concat", "merge", "setunion", "min", "max":
		return union(args...)
	case "compact", "distinct", "sort", "reverse", "slice", "tolist", "tomap", "tostring", "lower", "upper", "trimspace", "sensitive", "nonsensitive":
		return args[0]
	case "toset":
		return flows{{built: &collection{keys: args[0].elements(), elements: args[0].elements()}}}
	case "flatten":
		return listOf(flatten(args[0], 4))
	case "element", "one":
		return args[0].elements()
	case "keys":
		return listOf(args[0].keys())
	case "values":
		return listOf(args[0].elements())
	case "length":
		return args[0].through(measured)
	case "lookup":
		return withFallback(args[0].index(args[1], len(call.Args) < 3), args[2])
	case "contains", "index":
		if equate(args[0].elements(), args[1]); call.Name == "index" && !r.guarded {
			args[1].parse("")
		}
		return nil
	case "setsubtract", "setintersection":
		equate(args[0].elements(), args[1].elements())
		return args[0]
	case "startswith", "strcontains", "endswith":
		fitAffix(args[0], args[1], call.Name == "endswith")
		return nil
	case "regex", "regexall":
		if fitPattern(args[1], args[0]); call.Name == "regex" && !r.guarded {
			args[1].parse("")
		}
		return nil
	}
	if strings.HasPrefix(call.Name, "cidr") {
		union(args[1:]...).parse("number")
	}
	if parser, known := parsers[call.Name]; known {
		args[parser.argument].parse(parser.form)
	} else if strings.HasPrefix(call.Name, "file") || strings.HasPrefix(call.Name, "provider::") {
		args[0].parse("")
	}
	return union(args...).through(derived)
}

// attempt reads a call of try or can. Only the last argument of try has no fallback.
func (r reader) attempt(call *hclsyntax.FunctionCallExpr) (result flows) {
	for i, arg := range call.Args {
		inner := r
		inner.guarded = r.guarded || call.Name == "can" || i < len(call.Args)-1
		result = withFallback(result, inner.read(arg))
	}
	if call.Name == "can" {
		return nil
	}
	return result
}

// withFallback joins a value with what stands in for it, which is an example of it.
func withFallback(value, fallback flows) flows {
	for _, u := range value.inputs(unchanged) {
		for _, example := range fallback.constants() {
			if u.typ == cty.DynamicPseudoType || u.typ == example.Type() {
				u.learn(example)
			}
		}
	}
	return union(value, fallback)
}

// flatten returns the elements of lists, and of lists within them to the given depth.
func flatten(lists flows, depth int) (all flows) {
	for _, f := range lists.elements() {
		isList := f.built != nil && f.built.members == nil && f.built.keys == nil || f.input != nil && (f.input.typ.IsListType() || f.input.typ.IsSetType())
		if isList && depth > 0 {
			all = union(all, flatten(flows{f}, depth-1))
		} else {
			all = union(all, flows{f})
		}
	}
	return all
}

func texts(fs flows) (all []string) {
	for _, value := range fs.constants() {
		if !value.IsNull() && value.Type() == cty.String {
			all = append(all, value.AsString())
		}
	}
	return all
}

func fitAffix(subject, affixes flows, suffix bool) {
	for _, u := range subject.inputs(unchanged) {
		for _, affix := range texts(affixes) {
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
func fitPattern(subject, patterns flows) {
	for _, pattern := range texts(patterns) {
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			continue
		}
		matches, exact := spell(parsed.Simplify())
		for _, u := range subject.inputs(unchanged) {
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
