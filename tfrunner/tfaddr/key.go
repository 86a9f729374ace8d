package tfaddr

import (
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"
)

// Key tells apart the instances of a block, or the parts of a value: an index
// or a name. The zero Key is no key. Keys are comparable.
type Key struct {
	name  string
	index int32
	kind  keyKind
}

type keyKind uint8

const (
	noKey keyKind = iota
	indexKey
	nameKey
	anyKey
)

// Index returns the key of a count instance or a list element.
func Index(i int) Key { return Key{kind: indexKey, index: int32(i)} }

// Name returns the key of a for_each instance or an object member.
func Name(name string) Key { return Key{kind: nameKey, name: name} }

// Index returns the key's number, if it is one.
func (k Key) Index() (int, bool) { return int(k.index), k.kind == indexKey }

// Name returns the key's text, if it is a name.
func (k Key) Name() (string, bool) { return k.name, k.kind == nameKey }

// IsZero reports whether there is no key.
func (k Key) IsZero() bool { return k.kind == noKey }

// IsSplat reports whether the key is the [*] of a [Path].
func (k Key) IsSplat() bool { return k.kind == anyKey }

// String returns the key as Terraform writes it: [0], ["a"], or nothing.
func (k Key) String() string {
	switch k.kind {
	case indexKey:
		return "[" + strconv.Itoa(int(k.index)) + "]"
	case nameKey:
		return "[" + quote(k.name) + "]"
	case anyKey:
		return "[*]"
	default:
		return ""
	}
}

func quote(text string) string {
	if isPlain(text) {
		return `"` + text + `"`
	}
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

// isPlain reports whether text reads the same inside an HCL string as outside.
// Nearly every key does, which spares a large plan the cost of HCL's parser.
func isPlain(text string) bool {
	for _, r := range text {
		if r == '"' || r == '\\' || r == '{' || r == utf8.RuneError || !unicode.IsPrint(r) {
			return false
		}
	}
	return norm.NFC.QuickSpanString(text) == len(text)
}
