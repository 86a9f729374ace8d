// Package redact masks secret values in text.
//
// How eagerly a secret is sought depends on its length, since hiding every "1" would garble the text and
// give the secret away too:
//
//   - from 6 bytes, it is masked wherever it stands;
//   - from 3 bytes, where it is not part of a longer word or number;
//   - below that, and for true, false and null, only between double quotes or as the whole text.
package redact

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
)

// Mark stands in for a secret.
const Mark = "(sensitive)"

// MinAnywhere is the length from which a secret is masked within a longer word too.
const MinAnywhere = 6

const minWord = 3

var seed = maphash.MakeSeed()

// A Masker hides the secrets it has been given. The zero value is ready, and safe for concurrent use.
type Masker struct {
	mu      sync.RWMutex
	added   map[uint64]bool // by a hash that, unlike a fingerprint, no chosen texts can make collide
	lengths map[head][]int  // of the forms that start with a head, ascending
	forms   map[fingerprint]extent
}

// An extent says how much of a match is hidden.
type extent int

const (
	whole        extent = iota + 1
	insideQuotes        // the form is a very short secret with a quote at each end
)

// Add makes secret one of the values to hide, in each of the spellings that programs commonly give it.
// If it is structured, as JSON, YAML or a connection string is, each value within it is hidden too.
func (m *Masker) Add(secret string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(secret, 0)
}

func (m *Masker) add(secret string, nesting int) {
	secret = strings.TrimSpace(secret)
	common := len(secret) < minWord || secret == "true" || secret == "false" || secret == "null"
	if secret == "" || common && nesting > 0 {
		return
	}
	if m.forms == nil {
		m.added, m.lengths, m.forms = map[uint64]bool{}, map[head][]int{}, map[fingerprint]extent{}
		m.index(Mark, whole) // it replaces itself, so that masking twice cannot mask a part of it
	}
	id := maphash.String(seed, secret)
	if m.added[id] {
		return
	}
	m.added[id] = true

	if common {
		m.index(`"`+secret+`"`, insideQuotes)
		return
	}
	for _, form := range spellings(secret) {
		m.index(form, whole)
	}
	if nesting < maxNesting {
		for _, part := range parts(secret) {
			m.add(part, nesting+1)
		}
	}
}

func (m *Masker) index(form string, e extent) {
	form = squeeze(form)
	m.forms[fingerprintOf(form)] = e
	h := headOf(form)
	if i, found := slices.BinarySearch(m.lengths[h], len(form)); !found {
		m.lengths[h] = slices.Insert(m.lengths[h], i, len(form))
	}
}

// Mask returns text with each secret replaced by [Mark]. Secrets that overlap share one mark. Any run of white
// space matches any other, so a secret is found after wrapping, indenting or a change of line endings.
// It reads the text once, and at each place tries only the lengths of the secrets that begin alike.
func (m *Masker) Mask(text string) string {
	spans := m.find(text)
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	at, done := cursor{text: text}, 0
	for _, s := range spans {
		masked.WriteString(text[done:at.seek(s.start)])
		masked.WriteString(Mark)
		done = at.seek(s.end)
	}
	return masked.String() + text[done:]
}

type span struct{ start, end int }

// find returns the parts to hide, in order and apart, as offsets into the squeezed text.
func (m *Masker) find(text string) []span {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.forms == nil {
		return nil
	}
	if len(text) <= len("false") && m.forms[fingerprintOf(`"`+text+`"`)] == insideQuotes {
		return []span{{0, len(text)}}
	}
	var spans []span
	hashed := window{text: squeeze(text)}
	for i := 0; i+minWord <= len(hashed.text); i++ {
		s, found := m.longestAt(&hashed, i)
		switch last := len(spans) - 1; {
		case !found:
		case last >= 0 && s.start < spans[last].end:
			spans[last].end = max(spans[last].end, s.end)
		default:
			spans = append(spans, s)
		}
	}
	return spans
}

func (m *Masker) longestAt(w *window, start int) (span, bool) {
	for _, length := range slices.Backward(m.lengths[headOf(w.text[start:])]) {
		end := start + length
		if end > len(w.text) {
			continue
		}
		switch e := m.forms[w.fingerprint(start, end)]; {
		case e == insideQuotes:
			return span{start + 1, end - 1}, true
		case e == whole && (length >= MinAnywhere || standsAlone(w.text, start, end)):
			return span{start, end}, true
		}
	}
	return span{}, false
}

// standsAlone reports whether text[start:end] neither continues a word nor is continued by one.
func standsAlone(text string, start, end int) bool {
	joined := func(i int) bool {
		return i > 0 && i < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i])
	}
	afterEscape := start >= 2 && text[start-2] == '\\' || start >= 3 && text[start-3] == '%' // as in \n and %20
	return (afterEscape || !joined(start)) && !joined(end)
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
