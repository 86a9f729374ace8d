package tfplan

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// document is JSON text that is known to be valid. Values stay in it as spans
// and are read only when asked for, which is what makes parsing fast.
type document struct {
	text    []byte
	secrets *secrets
	madeUp  *madeUpParts // nil unless a provider is mocked
	hidden  func() bool  // if set, whether the text came out of a string that holds a secret
}

// span locates one JSON value in a document. The zero span is no value.
type span struct{ start, end int32 }

// UnmarshalJSONFrom records where the next value lies.
func (s *span) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	at, value, err := readSpan(dec)
	if *s = at; err == nil && tooDeep(value) {
		return errTooDeep
	}
	return err
}

func readSpan(dec *jsontext.Decoder) (span, []byte, error) {
	value, err := dec.ReadValue()
	end := int32(dec.InputOffset())
	return span{end - int32(len(value)), end}, value, err
}

func tooDeep(text []byte) bool {
	if len(text) <= 2*maxDepth || bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= maxDepth {
		return false
	}
	_, depth := skipNested(text, 0)
	return depth > maxDepth
}

func (d *document) bytes(s span) []byte { return d.text[s.start:s.end] }

// first returns the byte that tells what kind of value s is, or 0 for no value.
func (d *document) first(s span) byte {
	if s.end == 0 {
		return 0
	}
	return d.text[s.start]
}

// unquote returns the text of a JSON string, sharing memory where it can.
func (d *document) unquote(s span) []byte {
	quoted := d.bytes(s)
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // valid, as the whole document is
	return text
}

// string returns the text of s, or "" if it is no string.
func (d *document) string(s span) string {
	if d.first(s) != '"' {
		return ""
	}
	return string(d.unquote(s))
}

// items yields what lies directly inside an array or an object; for an object,
// names and values in turn.
func (d *document) items(s span) iter.Seq[span] {
	return func(yield func(span) bool) {
		if first := d.first(s); first != '[' && first != '{' {
			return
		}
		for item := d.next(s.start + 1); item != (span{}) && yield(item); {
			item = d.next(item.end)
		}
	}
}

// next returns the first item from offset on, or no value if the array or object ends first.
func (d *document) next(offset int32) span {
	for isSeparator(d.text[offset]) {
		offset++
	}
	if c := d.text[offset]; c == '}' || c == ']' {
		return span{}
	}
	return span{offset, int32(skipValue(d.text, int(offset)))}
}

// members yields the names and values of s, if it is an object.
func (d *document) members(s span) iter.Seq2[[]byte, span] {
	return func(yield func([]byte, span) bool) {
		if d.first(s) != '{' {
			return
		}
		for name := d.next(s.start + 1); name != (span{}); {
			value := d.next(name.end)
			if !yield(d.unquote(name), value) {
				return
			}
			name = d.next(value.end)
		}
	}
}

func (d *document) member(s span, name string) span {
	for candidate, value := range d.members(s) {
		if string(candidate) == name {
			return value
		}
	}
	return span{}
}

func (d *document) element(s span, index int) span {
	if d.first(s) == '[' {
		for item := range d.items(s) {
			if index == 0 {
				return item
			}
			index--
		}
	}
	return span{}
}

// covers reports whether a mask is true for the whole of its value.
func (d *document) covers(mask span) bool { return d.first(mask) == 't' }

// touches reports whether a mask is true for any part of its value.
func (d *document) touches(mask span) bool {
	if first := d.first(mask); first != '{' && first != '[' {
		return d.covers(mask)
	}
	text := d.bytes(mask)
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = skipString(text, i) - 1
		case 't':
			return true
		}
	}
	return false
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

// skipValue returns the end of the value that starts at text[i].
func skipValue(text []byte, i int) int {
	switch text[i] {
	case '"':
		return skipString(text, i)
	case '{', '[':
		end, _ := skipNested(text, i)
		return end
	}
	for i < len(text) && !isSeparator(text[i]) && text[i] != '}' && text[i] != ']' {
		i++
	}
	return i
}

func skipString(text []byte, i int) int {
	for i++; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i + 1
}

func skipNested(text []byte, i int) (end, deepest int) {
	for depth := 0; ; {
		switch text[i] {
		case '"':
			i = skipString(text, i) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
		if i++; depth == 0 {
			return i, deepest
		}
	}
}
