package account

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"regexp"
	"slices"
)

// A record of format 1 holds an unsalted digest of each variable that the first matches and the second does not.
var (
	format1Selector   = regexp.MustCompile(`PROFILE|REGION|ZONE|ENDPOINT|PROJECT|SUBSCRIPTION|TENANT|ACCOUNT|DOMAIN|ORG|OWNER|NAMESPACE|ENVIRONMENT|ROLE_ARN|_URL|_ADDR|HOST|PORT$|DATABASE|_CLOUD$|_CTX|CONTEXT|CONFIG(_PATHS?|_FILE)?$`)
	format1Credential = regexp.MustCompile(`SECRET|PASSWORD|TOKEN|KEY|CREDENTIALS|OIDC|METADATA`)
)

// format1Changes compares what such a record holds. Any credential of the provider's may have changed.
func (a Account) format1Changes(s Setup, provider string) []change {
	now := map[string]string{}
	for name, value := range s.Env {
		if hasAnyPrefix(name, a.Prefixes) && value != "" && format1Selector.MatchString(name) && !format1Credential.MatchString(name) {
			sum := sha256.Sum256([]byte(value))
			now[name] = hex.EncodeToString(sum[:8])
		}
	}
	changes := compare(a.Selectors, now)

	k := kindOf(provider)
	credentials := s.files(k)
	for name, value := range s.Env {
		if hasAnyPrefix(name, k.prefixes) && value != "" && isCredential(name) {
			credentials[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(credentials)) {
		changes = append(changes, change{name: name, how: "was not recorded"})
	}
	return changes
}
