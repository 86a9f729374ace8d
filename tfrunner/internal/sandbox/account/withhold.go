package account

import (
	"maps"
	"regexp"
	"slices"
)

// opensNothing matches the settings that a script may go on reading, since none of them gives access.
var opensNothing = regexp.MustCompile(`REGION|ZONE|PROJECT|ENDPOINT_URL|CA_BUNDLE`)

// Withhold returns env for a process that must not reach the accounts of the mocked providers. It lacks their credentials,
// and points their tools away from the usual files. What one of the needed providers reads stays, since that is real.
func Withhold(env map[string]string, mocked, needed []string) map[string]string {
	kept := maps.Clone(env)
	for _, provider := range mocked {
		k := kindOf(provider)
		maps.DeleteFunc(kept, func(name, _ string) bool { return k.reads(name) && !opensNothing.MatchString(name) })
	}
	for _, provider := range mocked {
		maps.Copy(kept, kindOf(provider).away)
	}
	isNeeded := func(name string) bool {
		return slices.ContainsFunc(needed, func(provider string) bool { return kindOf(provider).reads(name) })
	}
	maps.DeleteFunc(kept, func(name, _ string) bool { return isNeeded(name) })
	for name, value := range env {
		if isNeeded(name) {
			kept[name] = value
		}
	}
	return kept
}

// reads reports whether an environment variable may lead a provider of this kind to an account.
func (k kind) reads(name string) bool {
	own := hasAnyPrefix(name, k.prefixes) && (!k.unlisted || matters(name))
	return own || k.away[name] != "" || k.unlisted && strayCredential.MatchString(name) && !hasAnyPrefix(name, foreign)
}
