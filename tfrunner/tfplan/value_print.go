package tfplan

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
)

const (
	absentMark  = "(absent)"
	unknownMark = "(known after apply)"
)

// String returns v as JSON on one line, with (sensitive), (known after apply)
// or (absent) in place of what cannot be shown.
func (v Value) String() string {
	return string(v.appendTo(nil, func(out []byte, mark string) []byte { return append(out, mark...) }))
}

// Format prints the text of String for every verb, so that none shows a secret.
func (v Value) Format(f fmt.State, verb rune) { format(f, verb, v.String()) }

// MarshalJSON returns v with the strings "(sensitive)" and "(known after
// apply)" in place of what cannot be shown. An absent value is null.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.Kind() == Absent {
		return []byte("null"), nil
	}
	return v.appendTo(nil, appendQuoted), nil
}

func format(f fmt.State, verb rune, text string) {
	if verb != 'q' {
		verb = 's'
	}
	fmt.Fprintf(f, fmt.FormatString(f, verb), text)
}

func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // invalid UTF-8 is replaced
	return out
}

func (v Value) appendTo(out []byte, appendMark func([]byte, string) []byte) []byte {
	switch kind := v.Kind(); {
	case kind == Absent:
		return appendMark(out, absentMark)
	case v.isHidden():
		return appendMark(out, redact.Mark)
	case kind == Unknown:
		return appendMark(out, unknownMark)
	case kind == List:
		out = append(out, '[')
		for i, element := range v.Elements() {
			out = element.appendTo(appendComma(out, i), appendMark)
		}
		return append(out, ']')
	case kind == Object:
		out = append(out, '{')
		for i, f := range v.fields() {
			out = appendQuoted(appendComma(out, i), v.doc.secrets.mask(f.name))
			out = f.value.appendTo(append(out, ": "...), appendMark)
		}
		return append(out, '}')
	case kind == String:
		if text := v.doc.secrets.mask(v.text()); text != redact.Mark {
			return appendQuoted(out, text)
		}
		return appendMark(out, redact.Mark)
	case kind == Number && v.doc.secrets.inNumber(v.raw()):
		return appendMark(out, redact.Mark)
	default:
		return append(out, v.raw()...)
	}
}

func appendComma(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ", "...)
}

// isHidden reports whether nothing of v may be shown, not even its shape.
func (v Value) isHidden() bool {
	return v.IsSensitive() || v.doc != nil && v.doc.hidden != nil && v.doc.hidden()
}

// IsMasked reports whether printing v hides any of it: a part that is marked as
// sensitive, or a copy of a secret.
func (v Value) IsMasked() bool {
	if v.isHidden() || v.doc.touches(v.sensitive) {
		return true
	}
	return v.doc != nil && v.holdsSecret()
}

func (v Value) holdsSecret() bool {
	switch v.doc.first(v.data) {
	case '"':
		return v.doc.secrets.in(v.text())
	case '[', '{':
		for item := range v.doc.items(v.data) {
			if (Value{doc: v.doc, data: item}).holdsSecret() {
				return true
			}
		}
		return false
	default:
		return v.Kind() == Number && v.doc.secrets.inNumber(v.raw())
	}
}
