package journal

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
)

// fingerprint returns an object's id, and a digest of its state that Terraform's handling does not change.
// Terraform reorders sets, and older providers mix up null with "", 0, false and empty collections.
func fingerprint(s Snapshot) (id, digest string) {
	var state map[string]any
	_ = json.Unmarshal(s.State, &state) // what is no object has no attributes
	id, _ = state["id"].(string)
	return id, fmt.Sprintf("%016x", sumLeaves(s.Provider+" "+s.Type, state))
}

// sumLeaves adds up a hash of each value that is not zero, with the names that lead to it.
func sumLeaves(path string, value any) (sum uint64) {
	switch v := value.(type) {
	case map[string]any:
		for name, member := range v {
			sum += sumLeaves(path+"."+name, member)
		}
	case []any:
		for _, element := range v {
			sum += sumLeaves(path, element)
		}
	default:
		if v != nil && v != "" && v != false && v != 0.0 {
			hash := sha256.Sum256(fmt.Append(nil, path, "=", v))
			sum = binary.BigEndian.Uint64(hash[:])
		}
	}
	return sum
}

func idKey(s Snapshot, id string) string { return s.Provider + " " + s.Type + " " + id }

func (j *Journal) index(o *Object, digests ...string) {
	j.types[o.Type] = true
	for _, digest := range digests {
		j.byFingerprint[digest] = append(j.byFingerprint[digest], o)
	}
	if key := idKey(o.Snapshot, o.ID); o.ID != "" && !slices.Contains(j.byID[key], o) {
		j.byID[key] = append(j.byID[key], o)
	}
}

func (j *Journal) alias(o *Object, digest string) {
	if !slices.Contains(o.Fingerprints, digest) {
		o.Fingerprints = append(o.Fingerprints, digest)
		j.index(o, digest)
	}
}

// Tracks reports whether the journal knows any object of a type.
func (j *Journal) Tracks(typeName string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.types[typeName]
}

// Match returns the objects that have had a state, or failing that the one live object with its id.
// There are several if they are alike in all, as namesakes in two regions may be.
func (j *Journal) Match(s Snapshot) (objects []Object) {
	id, digest := fingerprint(s)
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range j.byFingerprint[digest] {
		objects = append(objects, *o)
	}
	if objects != nil {
		return objects
	}
	for _, o := range j.byID[idKey(s, id)] {
		if o.Status == Live {
			objects = append(objects, *o)
		}
	}
	if len(objects) > 1 {
		return nil
	}
	return objects
}

// Find returns the object that a call under a configuration is about, if the journal has it.
func (j *Journal) Find(s Snapshot, config string) (Object, bool) {
	candidates := j.Match(s)
	for _, fits := range []func(Object) bool{
		func(o Object) bool { return o.Status == Live && o.Config == config },
		func(o Object) bool { return o.Status == Live },
		func(o Object) bool { return o.Status == Missing },
	} {
		if i := slices.IndexFunc(candidates, fits); i >= 0 {
			return candidates[i], true
		}
	}
	return Object{}, false
}

// Rewritten records that a provider has put a state in another form, for a newer schema or another type.
func (j *Journal) Rewritten(before, after Snapshot) {
	_, digest := fingerprint(after)
	for _, match := range j.Match(before) {
		j.change(match.Seq, func(o *Object) []byte {
			if slices.Contains(o.Fingerprints, digest) {
				return nil
			}
			j.alias(o, digest)
			j.types[after.Type] = true
			return objectLine(*o)
		})
	}
}
