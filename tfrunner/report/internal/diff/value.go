package diff

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is how deeply values are indented. What lies deeper stays on one line.
const maxDepth = 20

// appendValue spreads a printed value over as many lines as it needs, between prefix and suffix.
// A printed value is JSON on one line, in which (sensitive) and the like may stand for a value.
func appendValue(lines []string, depth int, prefix, value, suffix string) []string {
	indent := strings.Repeat("  ", depth)
	if len(value) <= maxInline || depth == maxDepth {
		return append(lines, indent+prefix+value+suffix)
	}
	if last := len(value) - 1; value[0] == '{' || value[0] == '[' {
		lines = append(lines, indent+prefix+value[:1])
		for rest := value[1:last]; rest != ""; {
			var name, item string
			if value[0] == '{' {
				name, rest = cutOutsideValue(rest, ':')
				name += ": "
			}
			item, rest = cutOutsideValue(rest, ',')
			lines = appendValue(lines, depth+1, name, item, "")
		}
		return append(lines, indent+value[last:]+suffix)
	}

	text := unquote(value)
	if compact, ok := asJSON(text); ok {
		return appendValue(lines, depth, prefix+"jsonencode(", compact, ")"+suffix)
	}
	if !hasLines(text) {
		return append(lines, indent+prefix+value+suffix)
	}
	lines = append(lines, indent+prefix+"<<-EOT")
	for line := range strings.Lines(text) {
		lines = append(lines, indent+"  "+strings.TrimRight(line, "\r\n"))
	}
	return append(lines, indent+"EOT"+suffix)
}

// cutOutsideValue cuts text at the first separator that is not within a string, a list or an object.
func cutOutsideValue(text string, separator byte) (before, after string) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case c == separator && depth == 0:
			return text[:i], strings.TrimPrefix(text[i+1:], " ")
		}
	}
	return text, ""
}

// unquote returns the text of a printed string, or "" for any other value.
func unquote(value string) string {
	if value[0] != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, value) // tfplan quoted it
	return string(text)
}

// asJSON returns text as a printed value, if it holds a JSON object or list.
func asJSON(text string) (string, bool) {
	if text = strings.TrimSpace(text); text == "" || text[0] != '{' && text[0] != '[' {
		return "", false
	}
	value := jsontext.Value(text)
	err := value.Compact(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	return string(value), err == nil
}

func hasLines(text string) bool { return strings.Contains(strings.TrimSuffix(text, "\n"), "\n") }
