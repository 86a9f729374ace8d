package tfaddr

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Pattern selects addresses. It is an address in which parts may be left open:
//
//	aws_subnet.app[0]          that instance
//	aws_subnet.app             every instance of the block
//	aws_subnet.app[*]          the same
//	aws_s3_*.*                 in a name, * stands for any text
//	module.*.aws_s3_bucket.*   in any child of the root module
//	**.aws_s3_bucket.*         in any module at any depth, the root included
//	module.net                 everything in the module and below it
//	*                          everything
//
// The last two include data sources; otherwise a data source needs its "data.".
// Inside a quoted key, * is an ordinary character. The zero Pattern matches
// nothing.
type Pattern struct {
	text     string
	calls    []Call
	anyDepth bool // more calls may follow
	whole    bool // any resource will do
	resource Address
}

// ParsePattern reads a pattern.
func ParsePattern(text string) (Pattern, error) {
	p := Pattern{text: text}
	s := scanner{rest: text, wildcards: true, splats: true}
	for call, ok := s.call(); ok; call, ok = s.call() {
		p.calls = append(p.calls, call)
	}
	if s.rest == "*" || s.rest == "**" || s.rest == "" && len(p.calls) > 0 {
		p.anyDepth, p.whole, s.rest = true, true, ""
	} else {
		p.anyDepth = s.accept("**.")
		p.resource = s.resource()
	}
	if err := s.end(); err != nil {
		return Pattern{}, fmt.Errorf("pattern %#q: %w (patterns look like aws_subnet.app[0], module.net or **.aws_subnet.*)", text, err)
	}
	return p, nil
}

// String returns the pattern as ParsePattern reads it.
func (p Pattern) String() string { return p.text }

// Match reports whether the pattern selects the instance a.
func (p Pattern) Match(a Address) bool {
	return (p.whole || p.matchResource(a)) && p.matchModule(a.Module)
}

func (p Pattern) matchResource(a Address) bool {
	r := &p.resource
	return r.Mode == a.Mode && matchKey(r.Key, a.Key) && matchName(r.Type, a.Type) && matchName(r.Name, a.Name)
}

func (p Pattern) matchModule(m Module) bool {
	s := scanner{rest: string(m)}
	for _, want := range p.calls {
		call, ok := s.call()
		if !ok || !matchKey(want.Key, call.Key) || !matchName(want.Name, call.Name) {
			return false
		}
	}
	return p.text != "" && (p.anyDepth || s.rest == "")
}

func matchKey(want, key Key) bool { return want.IsZero() || want.IsSplat() || want == key }

func matchName(want, name string) bool {
	prefix, rest, open := strings.Cut(want, "*")
	switch {
	case !open:
		return want == name
	case !strings.HasPrefix(name, prefix):
		return false
	case rest == "":
		return true
	}
	matched, _ := path.Match(want, name) // a name holds no other special character
	return matched
}

// AtAnyDepth returns a pattern that matches in every module what p matches in the
// root. If p names a module, or has any depth already, it returns p.
func (p Pattern) AtAnyDepth() Pattern {
	if p.text != "" && len(p.calls) == 0 && !p.anyDepth {
		p.text, p.anyDepth = "**."+p.text, true
	}
	return p
}

// Block returns the pattern without its keys, for matching blocks.
func (p Pattern) Block() Pattern {
	p.resource.Key = Key{}
	p.calls = slices.Clone(p.calls)
	for i := range p.calls {
		p.calls[i].Key = Key{}
	}
	p.text = withoutKeys(p.text)
	return p
}

func withoutKeys(text string) string {
	var kept strings.Builder
	for s := (scanner{rest: text, splats: true}); s.rest != ""; s.key() {
		before, _, _ := strings.Cut(s.rest, "[")
		kept.WriteString(before)
		s.rest = s.rest[len(before):]
	}
	return kept.String()
}

// Resource returns the mode, type and name that every match has, for looking
// matches up in an index. It reports false if the type or the name is left open.
func (p Pattern) Resource() (Address, bool) {
	r := p.resource
	r.Key = Key{}
	return r, !p.whole && !strings.Contains(r.Type, "*") && !strings.Contains(r.Name, "*")
}

// Keys returns the keys that every match has, in its modules or itself.
func (p Pattern) Keys() []Key {
	var keys []Key
	for _, call := range p.calls {
		keys = append(keys, call.Key)
	}
	return slices.DeleteFunc(append(keys, p.resource.Key), func(k Key) bool { return k.IsZero() || k.IsSplat() })
}
