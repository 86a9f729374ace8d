package vars

import (
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// A Format is the syntax of a variable file.
type Format int

// The formats.
const (
	HCL  Format = iota // .tfvars
	JSON               // .tfvars.json
)

// Render returns the values as a variable file, sorted by name.
func (v Values) Render(format Format) ([]byte, error) {
	values := make(map[string]cty.Value, len(v))
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if !hclsyntax.ValidIdentifier(name) {
			return nil, fmt.Errorf("render variables: %q is not a valid name", name)
		}
		value, err := FromGo(v[name])
		if err == nil && !inRange(value) {
			err = errRange
		}
		if err != nil {
			return nil, fmt.Errorf("render variable %s: %w", name, err)
		}
		values[name] = value
	}
	return render(values, format), nil
}

func render(values map[string]cty.Value, format Format) []byte {
	p := printer{format: format, multiline: true}
	if format == JSON {
		return append(p.print(cty.ObjectVal(values)), '\n')
	}
	var out []byte
	for _, name := range slices.Sorted(maps.Keys(values)) {
		out = append(out, name+" = "...)
		out = append(p.appendValue(out, values[name], 0), '\n')
	}
	return hclwrite.Format(out)
}

// A printer writes values in HCL or JSON.
type printer struct {
	format    Format
	multiline bool
	mask      func(string) string // applied to strings and keys; may be nil
}

func (p printer) print(v cty.Value) []byte { return p.appendValue(nil, v, 0) }

func (p printer) appendValue(out []byte, v cty.Value, depth int) []byte {
	switch {
	case v.IsNull():
		return append(out, "null"...)
	case v.Type() == cty.Bool:
		return fmt.Append(out, v.True())
	case v.Type() == cty.Number:
		return p.appendNumber(out, v.AsBigFloat())
	case v.Type() == cty.String:
		return p.appendString(out, p.masked(v.AsString()))
	case isMapping(v):
		return append(p.appendElements(append(out, '{'), v, depth), '}')
	}
	return append(p.appendElements(append(out, '['), v, depth), ']')
}

// appendElements writes what goes between the brackets of a collection.
func (p printer) appendElements(out []byte, v cty.Value, depth int) []byte {
	keyed, left := isMapping(v), v.LengthInt()
	// Indenting without end would make the output quadratic in the depth.
	broken := p.multiline && left > 0 && depth < 16
	for key, elem := range v.Elements() {
		if broken {
			out = appendIndent(out, depth+1)
		}
		if keyed {
			out = p.appendKey(out, p.masked(key.AsString()))
		}
		out = p.appendValue(out, elem, depth+1)

		switch left--; {
		case broken && p.format == HCL && !keyed, broken && p.format == JSON && left > 0:
			out = append(out, ',')
		case !broken && left > 0:
			out = append(out, ", "...)
		}
	}
	if broken {
		out = appendIndent(out, depth)
	}
	return out
}

func appendIndent(out []byte, depth int) []byte {
	return append(append(out, '\n'), strings.Repeat("  ", depth)...)
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

func (p printer) appendKey(out []byte, key string) []byte {
	switch {
	case p.format == JSON:
		return append(p.appendString(out, key), ": "...)
	case identifier.MatchString(key) && key != "for":
		return append(out, key+" = "...)
	}
	return append(p.appendString(out, key), " = "...)
}

func (p printer) appendNumber(out []byte, n *big.Float) []byte {
	switch {
	case !n.IsInf():
		return append(out, numberText(n)...)
	case p.format == JSON:
		return p.appendString(out, n.String()) // which Terraform converts back, for a variable of type number
	}
	return fmt.Appendf(out, "%d / 0", n.Sign())
}

func (p printer) appendString(out []byte, s string) []byte {
	if p.format == JSON {
		out, _ = jsontext.AppendQuote(out, s) // invalid UTF-8 was refused on the way in
		return out
	}
	out = append(out, '"')
	for i, c := range s {
		out = appendHCLRune(out, c, s[:i], s[i:])
	}
	return append(out, '"')
}

// appendHCLRune writes c, which follows before and begins rest, within a quoted string.
func appendHCLRune(out []byte, c rune, before, rest string) []byte {
	if i := strings.IndexRune("\"\\\n\r\t", c); i >= 0 {
		return append(out, '\\', `"\nrt`[i])
	}
	opensTemplate := strings.HasPrefix(rest, "${") || strings.HasPrefix(rest, "%{")
	// HCL's scanner misreads the doubled sign after another one.
	afterSign := strings.HasSuffix(before, "$") || strings.HasSuffix(before, "%")
	switch {
	case opensTemplate && !afterSign:
		return append(out, rest[0], rest[0])
	case opensTemplate, !unicode.IsGraphic(c) && c <= 0xffff:
		return fmt.Appendf(out, `\u%04x`, c)
	}
	return append(out, string(c)...)
}

func (p printer) masked(s string) string {
	if p.mask == nil {
		return s
	}
	return p.mask(s)
}
