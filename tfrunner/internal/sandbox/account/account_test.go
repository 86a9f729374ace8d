package account

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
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
	s.SameRun = true // so that only the settings count
	return a.Check(s, []Object{{Provider: s.Providers[0]}}, func() (Sight, error) { return Sight{}, errors.New("no answer") })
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
		if err := weigh(c.then, Sight{Objects: c.now}).prove(c.moved); c.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}

func TestLaterProcessMustShowMoreTheMoreHasChanged(t *testing.T) {
	t.Parallel()
	const provider = "example.com/acme/thing"
	dir := testenv.Files(t, map[string]string{"program": "THING_SITE " + strings.Repeat(" ", 1<<20-15) + "WHERE_TO " + cookie, "wrapper": "#!/bin/sh"})
	object := func(address, attributes string) Object {
		o := Object{Address: address, Provider: provider}
		require.NoError(t, json.Unmarshal([]byte(attributes), &o.Attributes))
		return o
	}
	plain, other, namesake := object("a", `{"value":"ours"}`), object("b", `{}`), object("a", `{"value":"theirs"}`)
	ours, theirs := object("c", `{"arn":"arn:aws:ssm:r:111:c"}`), object("c", `{"arn":"arn:aws:ssm:r:222:c"}`)
	cutOff := Object{Address: "d", Provider: provider, CutOff: true}

	for name, c := range map[string]struct {
		changed, program string
		then, now        []Object
		account, want    string
	}{
		"gone, in another shell":             {changed: "PWD", then: []Object{plain}},
		"gone, in another job":               {changed: "JOB_NUMBER", then: []Object{plain}},
		"gone, behind a wrapper":             {changed: "JOB_NUMBER", program: "wrapper", then: []Object{plain}, want: "(JOB_NUMBER had another value)"},
		"gone, under a variable of its own":  {changed: "THING_SITE", then: []Object{plain}, want: "(THING_SITE had another value)"},
		"alike, under a variable of its own": {changed: "THING_SITE", then: []Object{plain}, now: []Object{plain}, want: "no ARN"},
		"proved, under one of its own":       {changed: "THING_SITE", then: []Object{plain, ours}, now: []Object{plain, ours}},
		"gone, under one that it reads":      {changed: "WHERE_TO", then: []Object{plain}, want: "does not find a"},
		"gone, under one that it may read":   {changed: "THING_OTHER", then: []Object{plain}, want: "does not find a"},
		"gone beside one that is found":      {changed: "WHERE_TO", then: []Object{plain, other}, now: []Object{plain}},
		"a namesake":                         {changed: "WHERE_TO", then: []Object{plain}, now: []Object{namesake}, want: "other values in a"},
		"drift":                              {then: []Object{plain}, now: []Object{namesake}},
		"never made":                         {changed: "WHERE_TO", then: []Object{cutOff}},
		"a namesake behind the same":         {then: []Object{ours}, now: []Object{theirs}, want: "another object in place of c"},
		"another account behind the same":    {then: []Object{ours}, account: "222", want: "is in another account"},
		"gone from the same account":         {changed: "THING_TOKEN", then: []Object{ours}, account: "111"},
	} {
		s := Setup{Providers: []string{provider}, Programs: map[string]string{provider: filepath.Join(dir, cmp.Or(c.program, "program"))}}
		s.Env = map[string]string{c.changed: "first"}
		a := Take(s)
		if c.changed != "" {
			s.Env[c.changed] = "second"
		}
		err := a.Check(s, c.then, func() (Sight, error) { return Sight{c.now, map[string]string{"": c.account}}, nil })
		if c.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}

func TestToolsOfAMockedCloudArePointedAwayFromTheirFiles(t *testing.T) {
	t.Parallel()
	env := map[string]string{"AWS_PROFILE": "prod", "AWS_REGION": "r", "AWS_SHARED_CREDENTIALS_FILE": "/keys", "KUBECONFIG": "/cluster"}
	assert.Equal(t, map[string]string{
		"AWS_REGION": "r", "KUBECONFIG": "/cluster", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_CONFIG_FILE": os.DevNull, "BOTO_CONFIG": os.DevNull,
	}, Withhold(env, []string{registry + "aws"}, nil))
	assert.Equal(t, env, Withhold(env, []string{registry + "aws"}, []string{registry + "awscc"}))
}
