package tfaddr

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Path leads from a value to a part of it.
type Path []Key

// ParsePath reads a path in Terraform's syntax: ingress[0].from_port,
// tags["kubernetes.io/role"] or ingress[*].protocol. The empty path is the
// value itself.
func ParsePath(text string) (Path, error) {
	path := make(Path, 0, 1+strings.Count(text, ".")+strings.Count(text, "["))
	s := scanner{rest: text, splats: true}
	for s.rest != "" {
		switch {
		case s.rest[0] == '[':
			path = append(path, s.key())
		case len(path) == 0 || s.accept("."):
			path = append(path, Name(s.name()))
		default:
			s.fail(`unexpected %#q: write such a key in brackets, as in tags["a/b"]`, s.rest)
		}
	}
	if s.err != nil {
		return nil, fmt.Errorf("path %#q: %w", text, s.err)
	}
	return path, nil
}

// String returns the path as ParsePath reads it.
func (p Path) String() string {
	var text strings.Builder
	for i, key := range p {
		if !isIdentifier(key.name) {
			text.WriteString(key.String())
			continue
		}
		if i > 0 {
			text.WriteByte('.')
		}
		text.WriteString(key.name)
	}
	return text.String()
}

func isIdentifier(name string) bool {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) }) {
		return false
	}
	return 'a' <= name[0] && name[0] <= 'z' || hclsyntax.ValidIdentifier(name)
}
