package account

import (
	"maps"
	"regexp"
	"slices"
)

// leadsToCredentials matches the settings that are no credentials, but tell a tool where to find some.
var leadsToCredentials = regexp.MustCompile(`CONFIG|_USE_|CONN_STR`)

// Known returns the names of the providers whose settings are known.
func Known() []string { return slices.Sorted(maps.Keys(kinds)) }

// WithholdCredentials is [Withhold] for a program that computes a module's inputs, perhaps from settings
// such as AWS_ACCOUNT_ID. Those stay, as far as they give no access.
func WithholdCredentials(env map[string]string, mocked, needed []string) map[string]string {
	kept := Withhold(env, mocked, needed)
	for name, value := range env {
		if _, set := kept[name]; !set && !isCredential(name) && !leadsToCredentials.MatchString(name) {
			kept[name] = value
		}
	}
	return kept
}
