package target

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// A place lists, for each kind of fact, the provider's argument that gives it and then the environment variables that do.
type place map[string][]string

var (
	aws = place{
		"region":   {"region", "AWS_REGION", "AWS_DEFAULT_REGION"},
		"endpoint": {"", "AWS_ENDPOINT_URL"},
	}
	azure = place{
		"subscription": {"subscription_id", "ARM_SUBSCRIPTION_ID"},
	}
	google = place{
		"project": {"project", "GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"},
		"region":  {"region", "GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION"},
	}
)

// places is keyed by the last part of a provider's address.
var places = map[string]place{
	"aws": aws, "awscc": aws, "azurerm": azure, "azapi": azure, "google": google, "google-beta": google,
	"azuread":     {"tenant": {"tenant_id", "ARM_TENANT_ID"}},
	"huaweicloud": {"region": {"region", "HW_REGION_NAME"}, "project": {"project_id", "HW_PROJECT_ID"}, "domain": {"domain_name", "HW_DOMAIN_NAME"}},
	"openstack":   {"endpoint": {"auth_url", "OS_AUTH_URL"}, "project": {"tenant_name", "OS_PROJECT_NAME", "OS_TENANT_NAME"}, "region": {"region", "OS_REGION_NAME"}},
	"postgresql":  {"host": {"host", "PGHOST"}, "port": {"port", "PGPORT"}, "database": {"database", "PGDATABASE"}},
	"vault":       {"address": {"address", "VAULT_ADDR"}, "namespace": {"namespace", "VAULT_NAMESPACE"}},
}

// usualArguments are those by which other providers choose a target. Each is also sought in the environment, as in GITHUB_OWNER.
var usualArguments = []string{
	"account_id", "address", "base_url", "endpoint", "host", "org", "organization", "owner", "project", "project_id", "region", "server", "tenant_id", "url",
}

// settings returns the facts that the configuration and the environment show, by their kinds.
func (c configuration) settings() map[string]string {
	provider := path.Base(c.address)
	if provider == "kubernetes" || provider == "kubectl" || provider == "helm" {
		return c.cluster(provider)
	}
	p := places[provider]
	if p == nil {
		p = place{}
		for _, name := range usualArguments {
			p[strings.ReplaceAll(name, "_", " ")] = []string{name, strings.ToUpper(strings.ReplaceAll(provider, "-", "_") + "_" + name)}
		}
	}
	names := map[string]string{}
	for kind, sources := range p {
		name, known := c.setting(sources[0], sources[1:]...)
		if name == "" && known && kind == "subscription" {
			name = c.defaultSubscription()
		}
		names[kind] = plainAddress(name)
	}
	return names
}

// plainAddress drops from a URL the credentials, and what two spellings of it may differ in.
func plainAddress(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return text
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"https": ":443", "http": ":80"}[u.Scheme])
	return u.Scheme + "://" + host + strings.TrimRight(u.Path, "/")
}

// read returns the content of a file that a setting names, or nil.
func (c configuration) read(name string) []byte {
	data, _ := source.ReadFile(c.locate(name)) // what cannot be read chooses no target
	return data
}

func (c configuration) locate(name string) string {
	return fspath.From(c.dir, eval.ExpandHome(name, cmp.Or(c.env["HOME"], c.env["USERPROFILE"])))
}

// defaultSubscription returns the one that Azure's command line has selected.
func (c configuration) defaultSubscription() string {
	var profile struct {
		Subscriptions []struct {
			ID        string
			IsDefault bool
		}
	}
	text := string(c.read(cmp.Or(c.env["AZURE_CONFIG_DIR"], "~/.azure") + "/azureProfile.json"))
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &profile) // without one there is no default
	for _, s := range profile.Subscriptions {
		if s.IsDefault {
			return s.ID
		}
	}
	return ""
}

// askAWS adds what only the provider knows: whose the credentials are, and the region of a profile.
func (c configuration) askAWS(ctx context.Context, ask Ask, names map[string]string) error {
	arguments := c.value.AsValueMap()
	for name, value := range arguments {
		switch {
		case value.IsWhollyKnown():
		case strings.HasSuffix(name, "_tags"):
			delete(arguments, name)
		default:
			return fmt.Errorf("the %s of provider %s is not known, so it might answer for other credentials", name, c.address)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	read := func(kind, dataSource string, attributes ...string) error {
		answer, err := ask(ctx, c.address, cty.ObjectVal(arguments), dataSource)
		if err != nil {
			return fmt.Errorf("ask provider %s for its %s: %w", c.address, kind, err)
		}
		for _, attribute := range attributes {
			text, _ := configuration{value: answer}.setting(attribute)
			names[kind] = cmp.Or(names[kind], text)
		}
		return nil
	}
	if names["region"] == "" {
		if err := read("region", "aws_region", "region", "name"); err != nil {
			return err
		}
	}
	if skip, _ := c.setting("skip_requesting_account_id"); skip == "true" && !c.callsAWS() {
		return nil
	}
	return read(account, "aws_caller_identity", "account_id")
}

var awsKey = regexp.MustCompile(`^A[KS]IA[A-Z0-9]{16}$`)

// callsAWS reports whether the credentials are for AWS itself. A service that only speaks its protocol has
// no account to ask for, and its keys must not be sent there. Nor must the dummies of an offline plan.
func (c configuration) callsAWS() bool {
	if key, _ := c.setting("access_key", "AWS_ACCESS_KEY_ID"); key != "" {
		return awsKey.MatchString(key) && !strings.HasSuffix(key, "EXAMPLE")
	}
	isEndpoint := func(name string) bool { return strings.HasPrefix(name, "AWS_ENDPOINT_URL") && c.env[name] != "" }
	return member(c.value, "endpoints").IsNull() && !slices.ContainsFunc(slices.Collect(maps.Keys(c.env)), isEndpoint)
}
