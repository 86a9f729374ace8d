package test

import (
	"encoding/xml"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// withEnv returns cfg with more names and values in its environment.
func withEnv(cfg tfrunner.Config, pairs ...string) tfrunner.Config {
	cfg.Env = maps.Clone(cfg.Env)
	for i := 0; i < len(pairs); i += 2 {
		cfg.Env[pairs[i]] = pairs[i+1]
	}
	return cfg
}

func TestFirstPlanIsRefusedForAnotherTarget(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	const module = `resource "fake_object" "a" { name = "a" }`
	cfg := withEnv(tfrunner.Config{Dir: fakeModule(t, module), Env: cloud.Env()}, "FAKE_REGION", "east")
	require.NoError(t, os.Mkdir(filepath.Join(cfg.Dir, ".git"), 0o700)) // by which an edited module is still the same
	p := review(t, cfg)
	assert.Equal(t, []tfplan.Target{{Provider: "fake", Kind: "region", Name: "east"}}, p.Targets)

	// An apply configures the provider as the plan has it, whatever the checkout says.
	testenv.Write(t, cfg.Dir, map[string]string{"provider.tf": `provider "fake" { region = "east" }`})
	err := p.apply(t, withEnv(cfg, "FAKE_REGION", "west"))
	require.ErrorIs(t, err, tfrunner.ErrStalePlan)
	assert.ErrorContains(t, err, "the region of provider fake was east, and here it is west")
	assert.Empty(t, cloud.Objects())
	require.NoError(t, p.apply(t, cfg))
}

func TestReleaseKnowsTheAWSAccount(t *testing.T) {
	t.Parallel()
	moto := testenv.StartMoto(t)
	cfg := tfrunner.Config{Env: moto.Env(), Dir: testenv.Files(t, map[string]string{"main.tf": `
provider "aws" {
  skip_requesting_account_id = true

  default_tags { tags = { run = terraform_data.run.id } }
}
resource "terraform_data" "run" {}
resource "aws_ssm_parameter" "a" {
  name  = "a"
  type  = "String"
  value = "a"
}`})}
	in := func(account string) tfrunner.Config {
		form := url.Values{
			"Action": {"AssumeRole"}, "Version": {"2011-06-15"}, "RoleSessionName": {"job"}, "RoleArn": {"arn:aws:iam::" + account + ":role/deploy"},
		}
		request, err := http.NewRequest(http.MethodPost, moto.URL, strings.NewReader(form.Encode()))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20250101/eu-west-1/sts/aws4_request") // by which moto picks the service
		answer, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer answer.Body.Close()
		var role struct {
			Key string `xml:"AssumeRoleResult>Credentials>AccessKeyId"`
		}
		require.NoError(t, xml.NewDecoder(answer.Body).Decode(&role))
		require.NotEmpty(t, role.Key)
		return withEnv(cfg, "AWS_ACCESS_KEY_ID", role.Key)
	}
	p := review(t, in("111111111111"))
	assert.Contains(t, p.Targets, tfplan.Target{Provider: "aws", Kind: "account", Name: "111111111111"})

	other := in("222222222222")
	other.PlainProviders = true
	require.ErrorContains(t, p.apply(t, other), "the account of provider aws was 111111111111, and here it is 222222222222")
	_, err := newOpen(t, in("111111111111")).LoadPlan(t.Context(), p.file, p.digest)
	require.NoError(t, err, "with other keys")
}

func TestReleaseOfAHelmChart(t *testing.T) {
	t.Parallel()
	k := testenv.StartKubernetes(t)
	const template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n"
	cfg := tfrunner.Config{Env: k.Env(), Vars: []tfvars.Source{tfvars.Values{"secret": "canary-old"}}, Dir: testenv.Files(t, map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: web, version: 0.1.0}", "chart/templates/map.yaml": template, "chart/README.md": "old",
		"main.tf": `
variable "secret" { sensitive = true }
resource "helm_release" "web" {
  name   = "web"
  chart  = "${path.module}/chart"
  values = [yamlencode({ env = [{ name = "PASSWORD", value = var.secret }] })]
}`})}
	p := review(t, cfg)
	assert.Equal(t, []tfplan.Target{{Provider: "helm", Kind: "cluster", Name: k.URL}}, p.Targets)

	original, err := os.ReadFile(k.Config)
	require.NoError(t, err)
	kubeconfig := func(old, replacement string) tfrunner.Config {
		require.Contains(t, string(original), old)
		dir := testenv.Files(t, map[string]string{"config": strings.Replace(string(original), old, replacement, 1)})
		return withEnv(cfg, "KUBE_CONFIG_PATH", filepath.Join(dir, "config"))
	}
	another := httptest.NewTLSServer(http.NotFoundHandler())
	defer another.Close()
	require.ErrorContains(t, p.apply(t, kubeconfig(k.URL, another.URL)), "the cluster of provider helm was "+k.URL+", and here it is "+another.URL)

	testenv.Write(t, cfg.Dir, map[string]string{"chart/templates/map.yaml": template + "data: {a: b}\n", "chart/README.md": "new"})
	require.ErrorContains(t, p.apply(t, cfg), "chart/templates/map.yaml has changed")
	testenv.Write(t, cfg.Dir, map[string]string{"chart/templates/map.yaml": template})
	require.NoError(t, p.apply(t, kubeconfig(k.Token, k.OtherToken)))

	cfg.Vars = []tfvars.Source{tfvars.Values{"secret": "canary-new"}}
	second := &report.Report{Plan: mustPlan(t, newOpen(t, cfg))}
	require.Contains(t, string(second.Plan.JSON()), `\"value\":\"canary-old\"`, "the provider has copied it")
	for _, format := range []report.Format{report.Text, report.Markdown, report.JSON, report.HTML} {
		var text strings.Builder
		require.NoError(t, second.Write(&text, format))
		assert.False(t, strings.Contains(text.String(), "canary"), format)
	}
}
