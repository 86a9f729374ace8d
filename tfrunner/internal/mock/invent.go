package mock

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
)

// Seeds decide an object's made-up values.
type seeds struct {
	object []byte // for its own attributes, which an update keeps
	change []byte // for those in its blocks, so that a new block repeats no value
}

// An inventor makes up the values of one object.
type inventor struct {
	*call
	seeds
	legacy            bool
	planned, supplied cty.Value       // the whole object, and what a stub gives for it
	busy              map[string]bool // the attributes whose forms are being filled in
}

// A form is the shape of a string. In its text, these stand for a word:
//
//	{name}       an attribute of the object, or else a setting of the provider block or a value of the profile
//	{name!^a/}   the same, without what matches a regular expression
//	{@name}      one of the words of [inventor.builtIn]
//	{=text}      that text
//	{a|b}        the first of several that is not empty
//	{?a}         nothing, if a is not empty or false
//
// A form does not apply if one of its words is empty.
type form struct {
	pattern *regexp.Regexp
	text    string
	exact   bool // with real words, it gives just what the cloud does
}

var (
	placeholder = regexp.MustCompile(`\{[a-z@=?][^{}"]*\}`)
	zoneList    = regexp.MustCompile(`zones(\.|$)`)
)

// invents reports whether a value is to be made up at all. Most optional arguments stay unset unless a module sets them.
func (in inventor) invents(at place) bool {
	return !at.optional || in.typ.Kind != Resource || in.profile.assigned.MatchString(in.typ.Name+at.names)
}

// length returns how many elements to invent: one, so that a module can index it, unless
// the configuration chose to give none. Modules commonly spread themselves over three zones.
func (in inventor) length(typ cty.Type, at place) int {
	switch name := in.typ.Name + at.names; {
	case typ.IsMapType() || at.optional && !in.profile.assigned.MatchString(name):
		return 0
	case zoneList.MatchString(name) && typ.ElementType() == cty.String:
		return 3
	default:
		return 1
	}
}

// primitive returns a value, and whether it is just what the real provider would give.
func (in inventor) primitive(typ cty.Type, at place) (_ cty.Value, exact bool) {
	if at.optional && in.profile.null.MatchString(in.typ.Name+at.names) {
		return cty.NullVal(typ), true
	}
	if typ == cty.String {
		if text, exact := in.text(at); text != "" {
			return cty.StringVal(text), exact
		}
	}
	exact = !in.invents(at) && in.profile.unset.MatchString(in.typ.Name+at.names)
	switch {
	case !typ.IsPrimitiveType() || !in.invents(at) && !in.legacy:
		return cty.NullVal(typ), exact
	case typ == cty.String:
		return cty.StringVal(""), exact
	case typ == cty.Bool:
		return cty.False, exact
	case in.invents(at):
		return cty.NumberIntVal(1), false // more widely valid than 0, as a size, a port or a version
	default:
		return cty.Zero, exact
	}
}

// text returns the string for a place, which is "" if none is to be made up.
func (in inventor) text(at place) (_ string, exact bool) {
	name := at.names[1:]
	if setting := in.config.settings[name]; setting != "" {
		return setting, true
	}
	in.busy[name] = true
	defer delete(in.busy, name)
	invents := in.invents(at)
	for _, f := range in.profile.formsFor(in.typ.Name + at.names) {
		if !f.exact && !invents {
			break
		}
		if text, exact := in.expand(f, at); text != "" {
			return text, exact
		}
	}
	if !invents {
		return "", false
	}
	var prefix string
	if in.schema.Fields[name+"_prefix"] != nil {
		prefix = text(in.planned.GetAttr(name + "_prefix"))
	}
	return prefix + in.builtIn("token", at), false
}

// expand fills in a form, or returns "" if it does not apply.
func (in inventor) expand(f form, at place) (_ string, exact bool) {
	exact, applies := f.exact, true
	text := placeholder.ReplaceAllStringFunc(f.text, func(braced string) string {
		choices, onlyTests := strings.CutPrefix(braced[1:len(braced)-1], "?")
		for choice := range strings.SplitSeq(choices, "|") {
			word, isReal := in.word(choice, at)
			if word == "" || onlyTests && word == "false" {
				continue
			}
			if exact = exact && isReal; onlyTests {
				return ""
			}
			return word
		}
		applies = false
		return ""
	})
	if !applies {
		return "", false
	}
	return text, exact
}

// word returns what one choice in a placeholder stands for, and whether that is real.
func (in inventor) word(choice string, at place) (_ string, isReal bool) {
	if name, unwanted, found := strings.Cut(choice, "!"); found {
		word, isReal := in.word(name, at)
		return regexp.MustCompile(unwanted).ReplaceAllString(word, ""), isReal
	}
	switch choice[0] {
	case '=':
		return choice[1:], true
	case '@':
		if word := in.typeWord(choice[1:]); word != "" {
			return word, true
		}
		return in.builtIn(choice[1:], at), false
	}
	if word, isReal := in.attribute(choice); word != "" {
		return word, isReal
	}
	if word := in.config.word(choice); word != "" {
		return word, true
	}
	return in.profile.MadeUp[choice], false
}

// attribute returns the text that one of the object's own attributes has, or is going to get.
func (in inventor) attribute(name string) (_ string, isReal bool) {
	f := in.schema.Fields[name]
	if f == nil || in.busy[name] {
		return "", false
	}
	v := in.planned.GetAttr(name)
	if !v.IsKnown() && in.supplied.Type().HasAttribute(name) {
		v = in.supplied.GetAttr(name)
	} else if !v.IsKnown() && f.Type == cty.String {
		at := place{}.attribute(name)
		at.optional = f.Optional
		return in.text(at)
	}
	v, err := convert.Convert(v, cty.String)
	if err != nil {
		return "", false
	}
	return text(v), !madeup.Token.MatchString(text(v))
}

// typeWord returns a word made from the name of the type. The examples are for aws_iam_instance_profile.
func (in inventor) typeWord(name string) string {
	words := strings.Split(in.typ.Name, "_")
	words = words[min(1, len(words)-1):]
	kind := words[min(1, len(words)-1):]
	switch name {
	case "service": // iam
		return words[0]
	case "type": // iam-instance-profile
		return strings.Join(words, "-")
	case "kind": // instance-profile
		return strings.Join(kind, "-")
	case "types": // iamInstanceProfiles
		return camelPlural(words)
	case "kinds": // instanceProfiles
		return camelPlural(kind)
	default:
		return ""
	}
}

func camelPlural(words []string) string {
	joined := words[0]
	for _, word := range words[1:] {
		first := word[:min(1, len(word))]
		joined += strings.ToUpper(first) + word[len(first):]
	}
	if stem, found := strings.CutSuffix(joined, "cy"); found {
		return stem + "cies"
	} else if strings.HasSuffix(joined, "ss") {
		return joined + "es"
	}
	return joined + "s"
}

// builtIn returns a made-up word. The same seeds and place give the same one.
func (in inventor) builtIn(name string, at place) string {
	seed := in.object
	if len(at.path) > 1 {
		seed = in.change
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%x %s", seed, at.path))
	digits := fmt.Sprintf("%x", sum[:4])
	switch name {
	case "byte":
		return fmt.Sprintf("%x", sum[4]|0x10)
	case "number":
		return fmt.Sprint(sum[4])
	case "one":
		return "1"
	case "letter":
		position, _ := at.path[len(at.path)-1].Index()
		return string('a' + rune(position))
	case "base64":
		return base64.StdEncoding.EncodeToString([]byte(madeup.Word + digits))
	}
	attribute, _ := at.path[0].Name()
	in.Notes.invented(digits, in.origin(attribute))
	return cmp.Or(map[string]string{"hex": madeup.Hex, "uuid": madeup.UUID}[name], madeup.Word) + digits
}
