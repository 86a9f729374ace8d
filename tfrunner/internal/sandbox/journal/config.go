package journal

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

// Settings are the arguments of a provider block that are set, as JSON.
type Settings map[string]json.RawMessage

// A Config is a provider's configuration. The file gets its digest, and of its
// settings only those that stand in the sandbox's module or variables anyway.
type Config struct {
	Digest   string   `json:"digest"`
	Provider string   `json:"provider"`
	Public   Settings `json:"public"`

	whole  Settings // nil for one that is known only from the file
	stored bool
}

// digest is salted with the sandbox's name, since settings hold credentials.
func (j *Journal) digest(provider string, s Settings) string {
	text, _ := json.Marshal(s) // each value is valid JSON
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, filepath.Base(filepath.Dir(j.path)), " ", provider, " ", string(text))))
}

// Configure remembers a configuration, and returns its digest. Only the settings for which isPublic holds may be stored.
func (j *Journal) Configure(provider string, whole Settings, isPublic func(name string) bool) string {
	digest := j.digest(provider, whole)
	j.mu.Lock()
	defer j.mu.Unlock()
	c := j.configs[digest]
	if c == nil {
		c = &Config{Digest: digest, Provider: provider, Public: Settings{}}
		j.configs[digest] = c
	}
	c.whole = whole
	for name, value := range whole { // the variables of a plan become public only when it is applied
		if c.Public[name] == nil && isPublic(name) {
			if c.Public[name] = value; c.stored {
				_ = j.write(configLine(c)) // the digest is what counts
			}
		}
	}
	return digest
}

// storeConfig returns the line for a configuration that an object is about to name, unless the file has it.
func (j *Journal) storeConfig(digest string) []byte {
	c := j.configs[digest]
	if c == nil || c.stored {
		return nil
	}
	c.stored = true
	return configLine(c)
}

// alike reports whether two configurations differ at most in settings that are not public, such as a token.
func (j *Journal) alike(a, b string) bool {
	one, other := j.configs[a], j.configs[b]
	return one != nil && other != nil && j.digest(one.Provider, one.Public) == j.digest(other.Provider, other.Public)
}

// Settings returns the configuration with a digest, if it is in memory or can be put together:
// from its public settings, and the others of a configuration that is in memory.
// It then also returns near misses, which have the same public settings and other credentials.
func (j *Journal) Settings(digest string) (exact Settings, others []Settings) {
	j.mu.Lock()
	defer j.mu.Unlock()
	wanted := j.configs[digest]
	if wanted == nil {
		return nil, nil
	}
	exact = wanted.whole
	if j.digest(wanted.Provider, wanted.Public) == digest {
		exact = maps.Clone(wanted.Public)
	}
	for _, key := range slices.Sorted(maps.Keys(j.configs)) {
		c := j.configs[key]
		if c == wanted || c.whole == nil || c.Provider != wanted.Provider {
			continue
		}
		mixed := maps.Clone(c.whole)
		maps.DeleteFunc(mixed, func(name string, _ json.RawMessage) bool { return c.Public[name] != nil })
		maps.Copy(mixed, wanted.Public)
		if j.digest(c.Provider, mixed) == digest {
			exact = mixed
		} else {
			others = append(others, mixed)
		}
	}
	return exact, others
}
