// Package retention knows the arguments, such as skip_destroy, with which a provider reports a delete and leaves the object alive.
package retention

import (
	"encoding/json"
	"regexp"
)

// keepSwitch saves a delete that does nothing. A look after a delete finds any other such argument, unless, as with
// retain_stack, the object goes and what it stood for stays. With deletion_protection the delete fails instead.
// Google's provider turns that on by default, and heeds only the state; where the API enforces it, lifting it has no effect.
var keepSwitch = regexp.MustCompile(`^(skip_(destroy|delete|deletion)|(retain|keep|abandon|preserve|archive)_on_(destroy|delete|deletion)|keep_remotely|deletion_protection|retain(_stacks?|_physical_resources)?)$`)

// keepPolicies maps the values of deletion_policy that keep an object to those that delete it.
var keepPolicies = map[string]string{`"ABANDON"`: `"DELETE"`, `"PREVENT"`: `"DELETE"`, `"abandon"`: `"delete"`, `"RETAIN"`: `"DELETE"`, `"Retain"`: `"Delete"`}

// Lift returns an object's state, which is JSON, with such arguments switched off. It returns nil if none is on.
func Lift(state []byte) []byte {
	var attributes map[string]json.RawMessage
	_ = json.Unmarshal(state, &attributes) // what is no object has no attributes
	found := false
	for name, v := range attributes {
		if string(v) == "true" && keepSwitch.MatchString(name) {
			attributes[name], found = json.RawMessage("false"), true
		} else if deletes := keepPolicies[string(v)]; name == "deletion_policy" && deletes != "" {
			attributes[name], found = json.RawMessage(deletes), true
		}
	}
	if !found {
		return nil
	}
	lifted, _ := json.Marshal(attributes) // each value was read as valid JSON
	return lifted
}
