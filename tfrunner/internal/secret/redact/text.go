package redact

// A head is the first [minWord] bytes of a form.
type head uint32

func headOf(text string) head { return head(text[0])<<16 | head(text[1])<<8 | head(text[2]) }

// A fingerprint identifies a form by a polynomial hash. A collision could only hide too much.
type fingerprint struct {
	hash   uint64
	length int
}

const radix = 0x9e3779b97f4a7c15

func fingerprintOf(form string) fingerprint {
	var hash uint64
	for i := range len(form) {
		hash = hash*radix + uint64(form[i])
	}
	return fingerprint{hash, len(form)}
}

// A window gives the fingerprint of any part of a text without reading that part again.
type window struct {
	text   string
	hashes []uint64 // of each prefix, by length; made when first needed
}

func (w *window) fingerprint(start, end int) fingerprint {
	if w.hashes == nil {
		w.hashes = make([]uint64, len(w.text)+1)
		for i := range len(w.text) {
			w.hashes[i+1] = w.hashes[i]*radix + uint64(w.text[i])
		}
	}
	shifted := w.hashes[start]
	for n, power := end-start, uint64(radix); n > 0; n, power = n>>1, power*power {
		if n&1 == 1 {
			shifted *= power
		}
	}
	return fingerprint{w.hashes[end] - shifted, end - start}
}

// squeeze replaces each run of white space with one space.
func squeeze(text string) string {
	squeezed := make([]byte, 0, len(text))
	for i := range len(text) {
		switch {
		case !isSpace(text[i]):
			squeezed = append(squeezed, text[i])
		case i == 0 || !isSpace(text[i-1]):
			squeezed = append(squeezed, ' ')
		}
	}
	return string(squeezed)
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// A cursor turns ascending offsets into the squeezed text into offsets into the text itself.
type cursor struct {
	text             string
	offset, squeezed int
}

func (c *cursor) seek(squeezed int) int {
	for ; c.squeezed < squeezed; c.squeezed++ {
		c.offset++
		for c.offset < len(c.text) && isSpace(c.text[c.offset-1]) && isSpace(c.text[c.offset]) {
			c.offset++
		}
	}
	return c.offset
}
