package tfaddr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// scanner reads the names and keys that addresses, patterns and paths are made
// of. It keeps its first error and reads nothing after it.
type scanner struct {
	rest      string
	wildcards bool // names may hold *
	splats    bool // a key may be [*]
	unusual   bool // a key was read that has more than one spelling
	err       error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
	s.rest = ""
}

func (s *scanner) want(what string) {
	if s.rest == "" {
		s.fail("want %s at the end", what)
	} else {
		s.fail("want %s before %#q", what, s.rest)
	}
}

func (s *scanner) accept(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

func (s *scanner) end() error {
	if s.rest != "" {
		s.fail("unexpected %#q", s.rest)
	}
	return s.err
}

func (s *scanner) name() string {
	n := len(s.rest)
	for i, r := range s.rest {
		if common := 'a' <= r && r <= 'z' || r == '_'; !common && !isNameRune(r) && (r != '*' || !s.wildcards) {
			n = i
			break
		}
	}
	if n == 0 {
		s.want("a name")
		return ""
	}
	name := s.rest[:n]
	s.rest = s.rest[n:]
	return name
}

func isNameRune(r rune) bool {
	return r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r) ||
		r > unicode.MaxASCII && hclsyntax.ValidIdentifier("a"+string(r)) && r != unicode.ReplacementChar
}

// key reads a key in brackets, if one is next.
func (s *scanner) key() Key {
	var key Key
	switch {
	case !s.accept("["):
		return key
	case s.splats && s.accept("*"):
		key = Key{kind: anyKey}
	case strings.HasPrefix(s.rest, `"`):
		key = Name(s.quoted())
	default:
		key = s.index()
	}
	if !s.accept("]") {
		s.want("]")
	}
	return key
}

func (s *scanner) index() Key {
	digits := s.rest[:len(s.rest)-len(strings.TrimLeft(s.rest, "0123456789"))]
	i, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		s.want("an index or a key in double quotes")
		return Key{}
	}
	s.unusual = s.unusual || len(digits) > 1 && digits[0] == '0'
	s.rest = s.rest[len(digits):]
	return Index(int(i))
}

func (s *scanner) quoted() string {
	end := 1
	for ; end < len(s.rest) && s.rest[end] != '"'; end++ {
		if s.rest[end] == '\\' {
			end++
		}
	}
	if end >= len(s.rest) {
		s.fail("a key has no closing quote")
		return ""
	}
	literal := s.rest[:end+1]
	s.rest = s.rest[end+1:]
	if text := literal[1:end]; isPlain(text) {
		return text
	}
	s.unusual = true
	text, err := unquote(literal)
	if err != nil {
		s.fail("%w", err)
	}
	return text
}

func unquote(literal string) (string, error) {
	steps, diags := hclsyntax.ParseTraversalAbs([]byte("a["+literal+"]"), "", hcl.InitialPos)
	if diags.HasErrors() {
		return "", errors.New(`a key is not a valid string: write \\ for \ and $${ for ${`)
	}
	return steps[1].(hcl.TraverseIndex).Key.AsString(), nil
}

// call reads "module.NAME[KEY]" and the dot after it, if a call is next.
func (s *scanner) call() (Call, bool) {
	if !s.accept("module.") {
		return Call{}, false
	}
	call := Call{Name: s.name(), Key: s.key()}
	if s.rest != "" && (s.rest == "." || !s.accept(".")) {
		s.want("a dot and a name")
	}
	return call, s.err == nil
}

// resource reads "[data.]TYPE.NAME[KEY]".
func (s *scanner) resource() Address {
	var a Address
	switch {
	case s.accept("data."):
		a.Mode = Data
	case s.accept("ephemeral."):
		a.Mode = Ephemeral
	case s.accept("action."):
		a.Mode = Action
	}
	a.Type = s.name()
	if !s.accept(".") {
		s.want("a dot and the resource's name")
	}
	a.Name = s.name()
	a.Key = s.key()
	return a
}
