package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// An Account is a fingerprint of the environment variables that choose whose objects a
// provider sees. Under another account, destroy finds the objects gone and reports success.
type Account struct {
	Prefixes  []string          `json:"prefixes"`  // of the variables that the sandbox's providers read
	Selectors map[string]string `json:"selectors"` // hashes of values, by name
}

// envPrefixes lists the providers whose variables do not all start with the provider's own name.
var envPrefixes = map[string][]string{
	"awscc":       {"AWS_"},
	"azurerm":     {"ARM_", "AZURE_"},
	"azuread":     {"ARM_", "AZURE_"},
	"azapi":       {"ARM_", "AZURE_"},
	"google":      {"GCLOUD_", "CLOUDSDK_"},
	"google-beta": {"GOOGLE_", "GCLOUD_", "CLOUDSDK_"},
	"huaweicloud": {"HW_", "OS_"},
	"openstack":   {"OS_"},
	"kubernetes":  {"KUBE"},
	"kubectl":     {"KUBE"},
	"helm":        {"KUBE"},
	"postgresql":  {"PG"},
}

var (
	selector = regexp.MustCompile(`PROFILE|REGION|ZONE|ENDPOINT|PROJECT|SUBSCRIPTION|TENANT|ACCOUNT|DOMAIN|ORG|OWNER|` +
		`NAMESPACE|ENVIRONMENT|ROLE_ARN|_URL|_ADDR|HOST|PORT$|DATABASE|_CLOUD$|_CTX|CONTEXT|CONFIG(_PATHS?|_FILE)?$`)
	// Credentials change from one login to the next, and are never stored, even as a hash.
	credential = regexp.MustCompile(`SECRET|PASSWORD|TOKEN|KEY|CREDENTIALS|OIDC|METADATA`)
)

// NewAccount takes the fingerprint of env for the providers with the given addresses.
func NewAccount(providers []string, env map[string]string) Account {
	var a Account
	for _, address := range providers {
		name := path.Base(address)
		a.Prefixes = append(a.Prefixes, strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"_")
		a.Prefixes = append(a.Prefixes, envPrefixes[name]...)
	}
	a.Selectors = a.selectors(env)
	return a
}

func (a Account) selectors(env map[string]string) map[string]string {
	selectors := map[string]string{}
	for name, value := range env {
		ours := slices.ContainsFunc(a.Prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if ours && value != "" && selector.MatchString(name) && !credential.MatchString(name) {
			sum := sha256.Sum256([]byte(value))
			selectors[name] = hex.EncodeToString(sum[:8])
		}
	}
	return selectors
}

// Check returns an error that names the variables, if env selects another account.
func (a Account) Check(env map[string]string) error {
	now := a.selectors(env)
	all := maps.Clone(now)
	maps.Copy(all, a.Selectors)

	var differences []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch then := a.Selectors[name]; {
		case then == now[name]:
		case then == "":
			differences = append(differences, name+" was not set")
		case now[name] == "":
			differences = append(differences, name+" was set")
		default:
			differences = append(differences, name+" had another value")
		}
	}
	if differences == nil {
		return nil
	}
	return fmt.Errorf("it was made under another account (%s); try again with the environment that it had", strings.Join(differences, ", "))
}
