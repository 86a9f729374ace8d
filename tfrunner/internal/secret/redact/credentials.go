package redact

import (
	"regexp"
	"slices"
	"strings"
)

var (
	credentialName = regexp.MustCompile(`(?i)secret|passw|token|credentials$|(access|api|private|encryption|customer)_?key$`)
	notItself      = regexp.MustCompile(`(?i)_(file|files|path|dir|url|uri|name|id)$`)
	password       = regexp.MustCompile(`://[^/:@\s]*:([^@\s]+)@|\bpassword=([^&\s]+)`)
)

// Credentials returns the values among settings that look like secrets, which nothing else marks as such.
// Short ones are left out: a dummy key such as "test" would mask ordinary words.
func Credentials(settings map[string]string) []string {
	var found []string
	for name, value := range settings {
		if credentialName.MatchString(name) && !notItself.MatchString(name) && !strings.HasPrefix(name, "TF_VAR_") {
			found = append(found, value)
		} else if match := password.FindStringSubmatch(value); match != nil {
			found = append(found, match[1]+match[2])
		}
	}
	return slices.DeleteFunc(found, func(secret string) bool { return len(secret) < 8 })
}
