package account

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

const registry = "registry.terraform.io/hashicorp/"

// checkUnproved checks s against a, with providers that can show nothing.
func checkUnproved(a Account, s Setup) error {
	return a.Check(s, []Object{{Provider: s.Providers[0]}}, func() ([]Object, error) { return nil, errors.New("no answer") })
}

func TestChangedSettingsAreNoticed(t *testing.T) {
	t.Parallel()
	const module = `
variable "key" { default = "first-secret" }
variable "home" {}
provider "aws" {
  secret_key = var.key
  token      = file("${var.home}/token")
  assume_role { role_arn = "arn:${var.key}" }
}
provider "kubernetes" { config_path = "~/cluster.yaml" }
provider "helm" { kubernetes = { config_path = "~/helm.yaml" } }
provider "awscc" {
  endpoints { sts = "https://${var.key}" }
  default_tags { tags = { Owner = var.key } }
}`

	for _, c := range []struct {
		provider, want string
		env, files     map[string]string
		key            string
	}{
		{provider: "aws", env: map[string]string{"AWS_PAGER": "less", "ARM_CLIENT_SECRET": "x", "DD_API_KEY": "x", "TERM": "dumb"}},
		{provider: "aws", env: map[string]string{"AWS_SECRET_ACCESS_KEY": "other"}, want: "(AWS_SECRET_ACCESS_KEY had another value)"},
		{provider: "aws", env: map[string]string{"AWS_SECRET_ACCESS_KEY": "", "AWS_PROFILE": "p"}, want: "(AWS_PROFILE was not set, AWS_SECRET_ACCESS_KEY was set)"},
		{provider: "aws", files: map[string]string{".aws/credentials": "other"}, want: "(~/.aws/credentials had another value)"},
		{provider: "aws", files: map[string]string{"token": "other"}, want: "(token of provider aws had another value)"},
		{provider: "aws", key: "other", want: "(role_arn of provider aws had another value, secret_key of provider aws had another value)"},
		{provider: "google", files: map[string]string{"google.json": "other"}, want: "(GOOGLE_APPLICATION_CREDENTIALS had another value)"},
		{provider: "helm", files: map[string]string{".kube/config": "current-context: prod"}, want: "(~/.kube/config had another value)"},
		{provider: "kubernetes", files: map[string]string{"cluster.yaml": "other"}, want: "(config_path of provider kubernetes had another value)"},
		{provider: "helm", files: map[string]string{"helm.yaml": "other"}, want: "(config_path of provider helm had another value)"},
		{provider: "awscc", key: "other", want: "(endpoints of provider awscc had another value)"},
		{provider: "datadog", env: map[string]string{"DD_API_KEY": "x", "CI_JOB_TOKEN": "x"}, want: "(DD_API_KEY was not set)"},
		{provider: "random", env: map[string]string{"AWS_SECRET_ACCESS_KEY": "other", "DD_API_KEY": "x"}},
	} {
		home := testenv.Files(t, map[string]string{
			"main.tf": module, "token": "first-secret", "google.json": "first-secret", "cluster.yaml": "first-secret",
			".aws/credentials": "first-secret", ".kube/config": "current-context: test",
		})
		tree, err := source.LoadTree(home, source.Options{})
		require.NoError(t, err)
		values := tfvars.Values{"home": home}
		env := map[string]string{"HOME": home, "AWS_SECRET_ACCESS_KEY": "first-secret", "GOOGLE_APPLICATION_CREDENTIALS": filepath.Join(home, "google.json")}
		setup := func() Setup {
			vars, err := tfvars.Resolve(tfvars.Module{Dir: home}, values)
			require.NoError(t, err)
			return Setup{Providers: []string{registry + c.provider}, Env: env, Module: eval.Root(tree, vars.Render(tfvars.JSON))}
		}

		stored, err := json.Marshal(Take(setup()))
		require.NoError(t, err)
		assert.NotContains(t, string(stored), "first-secret")
		var a Account
		require.NoError(t, json.Unmarshal(stored, &a))
		assert.NotEqual(t, a.Salt, Take(setup()).Salt)
		require.NoError(t, checkUnproved(a, setup()))

		maps.Copy(env, c.env)
		testenv.Write(t, home, c.files)
		if c.key != "" {
			values["key"] = c.key
		}
		if err := checkUnproved(a, setup()); c.want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.want)
		}
	}
}

func TestFormat1(t *testing.T) {
	t.Parallel()
	var a Account
	require.NoError(t, json.Unmarshal([]byte(`{"prefixes":["AWS_"],"selectors":{"AWS_PROFILE":"ef260e9aa3c673af"}}`), &a))
	check := func(env map[string]string) error {
		env["HOME"] = t.TempDir()
		return checkUnproved(a, Setup{Providers: []string{registry + "aws"}, Env: env})
	}
	assert.NoError(t, check(map[string]string{"AWS_PROFILE": "dev", "OTHER_TOKEN": "1"}))
	assert.ErrorContains(t, check(map[string]string{"AWS_REGION": "x"}), "(AWS_PROFILE was set, AWS_REGION was not set)")
	assert.ErrorContains(t, check(map[string]string{"AWS_PROFILE": "dev", "AWS_SESSION_TOKEN": "2"}), "(AWS_SESSION_TOKEN was not recorded)")
}

func TestProviderShowsTheAccount(t *testing.T) {
	t.Parallel()
	object := func(address, block, attributes string) Object {
		o := Object{Address: address, Provider: "p", Block: block}
		require.NoError(t, json.Unmarshal([]byte(attributes), &o.Attributes))
		return o
	}
	ours, theirs := object("a", "", `{"arn":"arn:aws:ssm:r:111:parameter/a"}`), object("a", "", `{"arn":"arn:aws:ssm:r:222:parameter/a"}`)
	bucket, plain := object("b", "", `{"arn":"arn:aws:s3:::b"}`), object("c", "", `{"id":"c"}`)
	aliased := object("d", "other", `{"id":"d"}`)
	pod, namesake := object("e", "", `{"metadata":[{"uid":"1"}]}`), object("e", "", `{"metadata":[{"uid":"2"}]}`)

	for name, c := range map[string]struct {
		then, now []Object
		moved     bool
		want      string
	}{
		"the same ARN":             {then: []Object{ours, plain}, now: []Object{ours, plain}},
		"one was deleted":          {then: []Object{ours, plain}, now: []Object{ours}},
		"a bucket":                 {then: []Object{bucket, plain}, now: []Object{bucket, plain}},
		"the same cluster":         {then: []Object{pod}, now: []Object{pod}},
		"another cluster":          {then: []Object{pod}, now: []Object{namesake}, want: "another object in place of e"},
		"a namesake":               {then: []Object{bucket, ours}, now: []Object{bucket, theirs}, want: "another object in place of a"},
		"all missing":              {then: []Object{ours}, want: "does not find a"},
		"only a shared bucket":     {then: []Object{bucket, ours}, now: []Object{bucket}, want: "does not find a"},
		"missing in a new region":  {then: []Object{ours, plain}, now: []Object{ours}, moved: true, want: "does not find c"},
		"only names":               {then: []Object{plain}, now: []Object{plain}, want: "no ARN"},
		"an alias that shows none": {then: []Object{ours, aliased}, now: []Object{ours, aliased}, want: "no ARN"},
	} {
		if err := sameAccount("p", c.then, c.now, c.moved); c.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}
