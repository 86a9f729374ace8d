// Package retention knows the arguments, such as skip_destroy, that keep an object or a copy of it alive through a delete.
//
// Each function takes an object's state, which is JSON, and returns it with some of them switched, or nil if none needs that.
package retention

import (
	"encoding/json"
	"regexp"
)

// A toggle gives new values, as JSON, for the arguments whose names match.
type toggle struct {
	names  *regexp.Regexp
	values map[string]string
}

var (
	off = map[string]string{"true": "false"}
	on  = map[string]string{"false": "true", "null": "true"}

	// A look after a delete finds any other such argument, unless, as with retain_stack, the object goes and what it stood for stays.
	// With deletion_protection the delete fails instead. Google's provider turns that on by default, and heeds only the state.
	keeps = []toggle{
		{regexp.MustCompile(`^(skip_(destroy|delete|deletion)|(retain|keep|abandon|preserve|archive)_on_(destroy|delete|deletion)|keep_remotely|apply_only|deletion_protection|retain(_stacks?|_physical_resources)?)$`), off},
		{regexp.MustCompile(`^deletion_policy$`), map[string]string{`"ABANDON"`: `"DELETE"`, `"PREVENT"`: `"DELETE"`, `"abandon"`: `"delete"`, `"RETAIN"`: `"DELETE"`, `"Retain"`: `"Delete"`}},
	}
	protections = toggle{
		regexp.MustCompile(`^((enable_)?(deletion|delete|termination|drop)_protect(ion|ed)(_enabled|_state)?|disable_api_(termination|stop))$`),
		map[string]string{"true": "false", `"ACTIVE"`: `"INACTIVE"`, `"ENABLED"`: `"DISABLED"`, `"PROTECTED"`: `"UNPROTECTED"`, `"DELETE_PROTECTION_ENABLED"`: `"DELETE_PROTECTION_DISABLED"`},
	}
	forces    = toggle{regexp.MustCompile(`^(force_(destroy|delete)|delete_contents_on_destroy)$`), on}
	snapshots = []toggle{{regexp.MustCompile(`^skip_final_(snapshot|backup)$`), on}, {regexp.MustCompile(`^final_snapshot$`), off}}
)

// Lift switches off the arguments with which a provider reports a delete and leaves the object alive.
func Lift(state []byte) []byte { return flip(state, keeps...) }

// Unprotect switches off those with which the API refuses a delete. That takes an update.
func Unprotect(state []byte) []byte { return flip(state, protections) }

// Force switches on those with which a delete first empties the object.
func Force(state []byte) []byte { return flip(state, forces) }

// SkipSnapshot keeps a delete from making a last snapshot, or from failing for want of a name for it.
func SkipSnapshot(state []byte) []byte { return flip(state, snapshots...) }

func flip(state []byte, toggles ...toggle) []byte {
	var attributes map[string]json.RawMessage
	_ = json.Unmarshal(state, &attributes) // what is no object has no attributes
	found := false
	for name, v := range attributes {
		for _, t := range toggles {
			if to := t.values[string(v)]; to != "" && t.names.MatchString(name) {
				attributes[name], found = json.RawMessage(to), true
			}
		}
	}
	if !found {
		return nil
	}
	flipped, _ := json.Marshal(attributes) // each value was read as valid JSON
	return flipped
}
