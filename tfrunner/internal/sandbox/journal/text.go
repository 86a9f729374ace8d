package journal

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
)

// This file finds objects by the strings in their states, which is how one object refers to another.

// maxText is the length of the longest string that is taken for a name.
const maxText = 2048

// Texts returns the strings in a JSON value, at any depth.
func Texts(value []byte) (texts []string) {
	var decoded any
	_ = json.Unmarshal(value, &decoded) // what is not JSON holds none
	var walk func(any)
	walk = func(v any) {
		switch v := v.(type) {
		case string:
			texts = append(texts, v)
		case []any:
			for _, element := range v {
				walk(element)
			}
		case map[string]any:
			for _, member := range v {
				walk(member)
			}
		}
	}
	walk(decoded)
	return texts
}

// AnyHolding reports whether an object that has had a string in its state passes the test, which must not call the journal.
func (j *Journal) AnyHolding(text string, test func(Object) bool) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range j.unindexed {
		for _, held := range Texts(o.State) {
			if holders := j.byText[held]; held != "" && len(held) <= maxText && (len(holders) == 0 || holders[len(holders)-1] != o) {
				j.byText[held] = append(holders, o)
			}
		}
	}
	j.unindexed = nil
	return slices.ContainsFunc(j.byText[text], func(o *Object) bool { return test(*o) })
}

// handle matches the attributes by which others refer to an object, or to one that comes with it.
var handle = regexp.MustCompile(`^(id|arn|url|self_link|(default|main)_\w+_id)$`)

// minted returns the handles in a new object's state that its plan did not have.
func minted(planned, created []byte) (ids []string) {
	var attributes map[string]json.RawMessage
	_ = json.Unmarshal(created, &attributes) // what is no object has no attributes
	for name, value := range attributes {
		if handle.MatchString(name) && !bytes.Contains(planned, value) {
			ids = append(ids, Texts(value)...)
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" })
}
