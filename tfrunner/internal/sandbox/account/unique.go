package account

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// UniqueName returns a name of an object that a namesake elsewhere cannot have, such as its ARN, or "" if its state has none.
func UniqueName(state []byte) string {
	var o Object
	_ = json.Unmarshal(state, &o.Attributes) // what is no object has no name
	name, ofAccount := o.identity()
	if strings.HasPrefix(name, "arn:") && !ofAccount && !strings.Contains(name, ":s3:::") { // the provider does not know its account
		return ""
	}
	return name
}

// Scope returns text that differs between two environments if a provider may reach other objects in each. It holds secrets.
func Scope(env map[string]string, provider string) string {
	own := maps.Clone(env)
	maps.DeleteFunc(own, func(name, _ string) bool { return !hasAnyPrefix(name, kindOf(provider).prefixes) })
	return fmt.Sprint(provider, own)
}
