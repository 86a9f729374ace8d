package target

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func kubeconfig(current, authority string) string {
	return fmt.Sprintf(`current-context: %s
contexts: [{name: a, context: {cluster: one}}, {name: b, context: {cluster: two}}]
clusters: [{name: one, cluster: {server: "https://One:443/", certificate-authority: %s}}, {name: two, cluster: {server: "https://two"}}]`, current, authority)
}

// find returns the facts for a plan that creates module.m.PROVIDER_x.a. The environment is given as NAME=value.
func find(t *testing.T, provider, module, env string) []Fact {
	t.Helper()
	if !strings.Contains(module, `module "m"`) {
		module += "\n" + `module "m" { source = "./m" }`
	}
	const certificate = "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
	dir := testenv.Files(t, map[string]string{
		"main.tf": module, "m/main.tf": `resource "` + provider + `_x" "a" {}`,
		"a": kubeconfig("a", "first.crt"), "b": kubeconfig("b", "first.crt"), "rebuilt": kubeconfig("a", "second.crt"), "insecure": kubeconfig("a", `""`),
		"first.crt": fmt.Sprintf(certificate, "AAAA"), "second.crt": fmt.Sprintf(certificate, "BBBB"),
		".azure/azureProfile.json": "\ufeff" + `{"subscriptions": [{"id": "other"}, {"id": "selected", "isDefault": true}]}`,
	})
	tree, err := source.LoadTree(dir, source.Options{})
	require.NoError(t, err)
	plan, err := tfplan.Parse(fmt.Appendf(nil, `{"format_version": "1.2", "resource_changes": [{"address": "module.m.%s_x.a",
		"provider_name": "registry.terraform.io/hashicorp/%[1]s", "change": {"actions": ["create"]}}]}`, provider), tfplan.Secrets("canary"))
	require.NoError(t, err)
	s := Setup{Root: eval.Root(tree, []byte("{}")), Env: map[string]string{"HOME": dir}}
	for _, pair := range strings.Fields(env) {
		name, value, _ := strings.Cut(pair, "=")
		s.Env[name] = value
	}
	s.Ask = func(context.Context, string, cty.Value, string) (cty.Value, error) {
		if s.Env["ACCOUNT"] == "" {
			return cty.NilVal, errors.New("no answer")
		}
		return cty.ObjectVal(map[string]cty.Value{"account_id": cty.StringVal(s.Env["ACCOUNT"]), "name": cty.StringVal("of-profile")}), nil
	}
	facts, _ := Find(t.Context(), s, plan)
	return facts
}

func TestTargets(t *testing.T) {
	const skipping = `provider "aws" { skip_requesting_account_id = true }`
	const aliased = "provider \"aws\" {\nalias = \"west\"\nregion = \"us-west-1\"\n}\nmodule \"m\" {\nsource = \"./m\"\nproviders = { aws = aws.west }\n}"
	for _, c := range []struct{ provider, module, env, want string }{
		{"kubernetes", "", "KUBE_CONFIG_PATH=a", "[{kubernetes cluster https://one}]"},
		{"kubernetes", "", "KUBE_CONFIG_PATH=a KUBE_CTX=b", "[{kubernetes cluster https://two}]"},
		{"kubernetes", `provider "kubernetes" { config_paths = ["~/b", "a"] }`, "", "[{kubernetes cluster https://two}]"},
		{"kubernetes", `provider "kubernetes" { host = timestamp() }`, "KUBE_CONFIG_PATH=a", "[]"},
		{"helm", `provider "helm" { kubernetes = { host = "three" } }`, "KUBE_CONFIG_PATH=a", "[{helm cluster https://three}]"},
		{"helm", "provider \"helm\" {\nkubernetes { config_path = \"b\" }\n}", "KUBE_CONFIG_PATH=a", "[{helm cluster https://two}]"},
		{"aws", "", "ACCOUNT=1", "[{aws account 1} {aws region of-profile}]"},
		{"aws", aliased, "ACCOUNT=1 AWS_REGION=eu-west-1", "[{aws.west account 1} {aws.west region us-west-1}]"},
		{"aws", skipping, "ACCOUNT=1 AWS_REGION=r", "[{aws account 1} {aws region r}]"},
		{"aws", skipping, "ACCOUNT=1 AWS_REGION=r AWS_ACCESS_KEY_ID=ASIA" + strings.Repeat("A", 16), "[{aws account 1} {aws region r}]"},
		{"aws", skipping, "ACCOUNT=1 AWS_REGION=r AWS_ACCESS_KEY_ID=minio", "[{aws region r}]"},
		{"aws", skipping, "ACCOUNT=1 AWS_REGION=r AWS_ENDPOINT_URL_S3=http://localhost", "[{aws region r}]"},
		{"aws", "provider \"aws\" {\nskip_requesting_account_id = true\nendpoints { s3 = \"http://localhost\" }\n}", "ACCOUNT=1 AWS_REGION=r", "[{aws region r}]"},
		{"aws", `provider "aws" { profile = timestamp() }`, "ACCOUNT=1", "[]"},
		{"google", "", "GOOGLE_CLOUD_PROJECT=canary", "[{google project (sensitive)}]"},
		{"azurerm", "", "", "[{azurerm subscription selected}]"},
		{"grafana", "", "GRAFANA_URL=https://user:password@host/", "[{grafana url https://host}]"},
		{"local", "", "LOCAL_HOST=x", "[]"},
	} {
		assert.Equal(t, c.want, fmt.Sprint(Shown(find(t, c.provider, c.module, c.env))), "%+v", c)
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ provider, then, now, want string }{
		{"kubernetes", "KUBE_CONFIG_PATH=a", "KUBE_HOST=https://one", ""},
		{"kubernetes", "KUBE_CONFIG_PATH=a", "KUBE_CONFIG_PATH=insecure", ""},
		{"kubernetes", "KUBE_CONFIG_PATH=a", "KUBE_CONFIG_PATH=rebuilt", "the certificate authority of provider kubernetes was"},
		{"kubernetes", "KUBE_CONFIG_PATH=a", "", "was https://one, and here it is not known"},
		{"google", "", "GOOGLE_PROJECT=p", "was not set, and here it is p"},
		{"google", "GOOGLE_PROJECT=canary", "GOOGLE_PROJECT=canarycanary", "another target"},
		{"aws", "AWS_REGION=r", "AWS_REGION=r ACCOUNT=1", ""},
		{"aws", "AWS_REGION=r ACCOUNT=1", "AWS_REGION=r", "was 1, and here it is not known"},
	} {
		if err := Compare(find(t, c.provider, "", c.then), find(t, c.provider, "", c.now)); c.want == "" {
			assert.NoError(t, err, "%+v", c)
		} else {
			assert.ErrorContains(t, err, c.want)
		}
	}
}
