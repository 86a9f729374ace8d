package tfplan

import (
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

const minDigits = 3

// secrets masks the sensitive values of one document wherever they turn up.
// They are collected when the first thing is printed, so a plan whose checks
// pass never pays for it. A nil *secrets masks nothing.
type secrets struct {
	masker func() *redact.Masker
}

// newSecrets returns secrets made of extra and the marked parts of every value
// that each visits.
func newSecrets(extra []string, each func(visit func(Value))) *secrets {
	return &secrets{sync.OnceValue(func() *redact.Masker {
		masker := new(redact.Masker)
		for _, secret := range extra {
			masker.Add(secret)
		}
		each(func(v Value) { v.eachMarked(masker.Add) })
		return masker
	})}
}

func (s *secrets) mask(text string) string {
	if s == nil {
		return text
	}
	return s.masker().Mask(text)
}

func (s *secrets) in(text string) bool { return s.mask(text) != text }

// inNumber is in for a number. One of a digit or two is too common to be taken
// for a copy of a secret.
func (s *secrets) inNumber(number []byte) bool {
	return len(number) >= minDigits && s.in(string(number))
}

func (s *secrets) maskKey(key tfaddr.Key) tfaddr.Key {
	if name, ok := key.Name(); ok {
		return tfaddr.Name(s.mask(name))
	}
	return key
}

// maskAddress masks the keys of an address. Its names are written in the
// configuration, so they are no secret.
func (s *secrets) maskAddress(a tfaddr.Address) string {
	a.Module, a.Key = s.maskModule(a.Module), s.maskKey(a.Key)
	return a.String()
}

func (s *secrets) maskModule(m tfaddr.Module) tfaddr.Module {
	calls := m.Calls()
	for i := range calls {
		calls[i].Key = s.maskKey(calls[i].Key)
	}
	return tfaddr.ModuleOf(calls...)
}

func (s *secrets) maskPath(path tfaddr.Path) string {
	masked := make(tfaddr.Path, len(path))
	for i, key := range path {
		masked[i] = s.maskKey(key)
	}
	return masked.String()
}

// eachMarked visits the strings and numbers in the sensitive parts of v.
func (v Value) eachMarked(visit func(string)) {
	switch {
	case v.IsSensitive():
		v.doc.eachText(v.data, visit)
	case !v.doc.touches(v.sensitive):
	case v.doc.first(v.data) == '[':
		for _, element := range v.Elements() {
			element.eachMarked(visit)
		}
	default:
		marked := map[string]span{}
		for name, mask := range v.doc.members(v.sensitive) {
			if v.doc.touches(mask) {
				marked[string(name)] = mask
			}
		}
		for name, data := range v.doc.members(v.data) {
			v.part(data, span{}, marked[string(name)]).eachMarked(visit)
		}
	}
}

// eachText visits the strings and numbers in s, leaving out the names of members.
func (d *document) eachText(s span, visit func(string)) {
	switch d.first(s) {
	case 0, 'n', 't', 'f':
	case '"':
		visit(string(d.unquote(s)))
	case '[':
		for item := range d.items(s) {
			d.eachText(item, visit)
		}
	case '{':
		for _, item := range d.members(s) {
			d.eachText(item, visit)
		}
	default:
		if number := d.bytes(s); len(number) >= minDigits {
			visit(string(number))
		}
	}
}
