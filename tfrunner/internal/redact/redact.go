// Package redact masks secret values in text.
package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Mark stands in for a secret.
const Mark = "(sensitive)"

// A Masker hides the secrets it has been given. The zero value is ready, and safe for concurrent use.
type Masker struct {
	mu      sync.Mutex
	secrets []string // longest first
}

// Add makes secret one of the values to hide.
func (m *Masker) Add(secret string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if secret == "" || slices.Contains(m.secrets, secret) {
		return
	}
	m.secrets = append(m.secrets, secret)
	slices.SortFunc(m.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// Mask returns text with each secret replaced by [Mark].
func (m *Masker) Mask(text string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, secret := range m.secrets {
		text = strings.ReplaceAll(text, secret, Mark)
	}
	return text
}
