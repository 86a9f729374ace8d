package journal

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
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
	Place    string   `json:"place,omitempty"` // the digest of the settings that say where objects are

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
	digest, place := j.digest(provider, whole), j.digest(provider, whole.place())
	j.mu.Lock()
	defer j.mu.Unlock()
	c := j.configs[digest]
	if c == nil {
		c = &Config{Digest: digest, Provider: provider, Public: Settings{}}
		j.configs[digest] = c
	}
	c.whole, c.Place = whole, place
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

// placeless matches the settings that change while a provider stays where it is: credentials, tags and limits.
var placeless = regexp.MustCompile(`token|password|secret|_key$|certificate$|^credentials$|^(default|ignore)_(tags|labels)$|retr(y|ies)|timeout|^features$`)

// place returns the settings without those that are placeless, at any depth.
func (s Settings) place() Settings {
	var strip func(any) any
	strip = func(v any) any {
		switch v := v.(type) {
		case []any:
			for _, element := range v {
				strip(element)
			}
		case map[string]any:
			maps.DeleteFunc(v, func(name string, member any) bool { return strip(member) == nil || placeless.MatchString(name) })
		}
		return v
	}
	kept := Settings{}
	for name, value := range s {
		var decoded any
		if !placeless.MatchString(name) && json.Unmarshal(value, &decoded) == nil {
			kept[name], _ = json.Marshal(strip(decoded)) // it was JSON
		}
	}
	return kept
}

// SamePlace returns a test of whether a configuration differs from one at most in credentials, tags and limits.
// Other credentials may still be those of another account.
func (j *Journal) SamePlace(digest string) func(other string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	same, one := map[string]bool{digest: true}, j.configs[digest]
	for _, c := range j.configs {
		switch {
		case one == nil:
		case one.Place != "" && c.Place != "":
			same[c.Digest] = one.Place == c.Place
		default: // record format 2 has no place
			same[c.Digest] = j.digest(one.Provider, one.Public) == j.digest(c.Provider, c.Public)
		}
	}
	return func(other string) bool { return same[other] }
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
