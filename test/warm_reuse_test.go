package test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
)

func TestProviderThatKeepsItsClientSeesARenewedToken(t *testing.T) {
	t.Parallel()
	for name, reuse := range map[string]string{"by default": "", "not if it is reused": testenv.Fake6} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud := testenv.NewCloud(t)
			testenv.Write(t, cloud.Dir, map[string]string{".token": "first"})
			r := newSandbox(t, tfrunner.Config{
				Env: map[string]string{"FAKE_DIR": cloud.Dir, "TFRUNNER_REUSE_PROVIDERS": reuse},
				Dir: fakeModule(t, `resource "fake_object" "a" { name = "a" }`),
			})
			mustDeploy(t, r)

			testenv.Write(t, cloud.Dir, map[string]string{".token": "second"})
			if _, err := r.Plan(t.Context()); reuse != "" {
				testenv.Write(t, cloud.Dir, map[string]string{".token": "first"})
				require.ErrorContains(t, err, "401 Unauthorized")
			} else {
				require.NoError(t, err)
				testenv.Write(t, cloud.Dir, map[string]string{".token": "third"})
			}
			require.NoError(t, r.Close())
			assert.Empty(t, cloud.Objects())
		})
	}
}

// The tests below show that each provider which is reused by default answers a later command as a new process would.

func TestReusedAWSProviderSeesRenewedKeysAndNewAnswers(t *testing.T) {
	t.Parallel()
	env := warmOfflineAWS(t)
	accessKey := regexp.MustCompile(`Credential=(\d+)/`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := accessKey.FindStringSubmatch(r.Header.Get("Authorization"))[1] // each key is an account's number
		if r.Header.Get("X-Amz-Target") == "AmazonSSM.GetParameter" {
			fmt.Fprintf(w, `{"Parameter": {"ARN": "seen by %s", "Name": "p", "Type": "String", "Value": "v"}}`, key)
			return
		}
		fmt.Fprintf(w, `<GetCallerIdentityResponse><GetCallerIdentityResult><Account>%s</Account>
			<Arn>arn:aws:iam::%[1]s:root</Arn><UserId>u</UserId></GetCallerIdentityResult></GetCallerIdentityResponse>`, key)
	}))
	t.Cleanup(server.Close)
	home := t.TempDir()
	env["AWS_ENDPOINT_URL"], env["AWS_SHARED_CREDENTIALS_FILE"], env["AWS_CONFIG_FILE"] = server.URL, filepath.Join(home, "keys"), filepath.Join(home, "config")

	// The provider is built on two libraries, and has clients for each service.
	r := newSandbox(t, tfrunner.Config{Env: env, Dir: testenv.Files(t, map[string]string{"main.tf": `
		data "aws_caller_identity" "me" {}
		data "aws_region" "here" {}
		data "aws_ssm_parameter" "p" { name = "p" }
		output "all" { value = [data.aws_caller_identity.me.account_id, data.aws_ssm_parameter.p.arn, data.aws_region.here.region] }`})})
	for key, region := range map[string]string{"111111111111": "eu-west-1", "222222222222": "us-east-2"} {
		testenv.Write(t, home, map[string]string{
			"keys":   "[default]\naws_access_key_id = " + key + "\naws_secret_access_key = test\n",
			"config": "[default]\nregion = " + region + "\n",
		})
		require.NoError(t, mustPlan(t, r).Check(expect.Output("all", []string{key, "seen by " + key, region})))
	}
}

func TestReusedLocalProvidersKeepNothing(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "archive", "local", "null", "random", "time", "tls")
	r := newSandbox(t, tfrunner.Config{Dir: testenv.Files(t, map[string]string{"input": "", "main.tf": `
		data "local_file" "f" { filename = "input" }
		data "archive_file" "f" {
		  type        = "zip"
		  source_file = "input"
		  output_path = "input.zip"
		}
		resource "null_resource" "n" { triggers = { input = data.local_file.f.content } }
		resource "random_uuid" "r" { keepers = null_resource.n.triggers }
		resource "time_static" "t" { rfc3339 = data.local_file.f.content }
		resource "tls_private_key" "k" {
		  algorithm = "ED25519"
		  lifecycle { replace_triggered_by = [null_resource.n] }
		}
		output "archive" { value = data.archive_file.f.output_sha }
		output "local" { value = data.local_file.f.content }
		output "null" { value = null_resource.n.id }
		output "random" { value = random_uuid.r.result }
		output "time" { value = tostring(time_static.t.year) }
		output "tls" { value = tls_private_key.k.public_key_openssh }`})})

	testenv.Write(t, r.Dir(), map[string]string{"input": "2020-01-01T00:00:00Z"})
	first := mustDeploy(t, r)
	testenv.Write(t, r.Dir(), map[string]string{"input": "2021-01-01T00:00:00Z"})
	second := mustDeploy(t, r)
	require.Len(t, second, 6)
	for provider := range second {
		assert.NotEqual(t, mustString(t, first[provider]), mustString(t, second[provider]), provider)
	}
}

func TestAWSProviderIsConfiguredAgainWithACABundle(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.NotFoundHandler()) // for its certificate alone
	t.Cleanup(server.Close)
	bundle := testenv.Files(t, map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	for _, version := range []string{"5.100.0", "6.46.0"} {
		t.Run(version, func(t *testing.T) {
			testenv.NeedProviders(t, "aws/"+version)
			env := warmOfflineAWS(t)
			env["AWS_CA_BUNDLE"] = filepath.Join(bundle, "ca.pem")
			r := newSandbox(t, tfrunner.Config{Env: env, Dir: testenv.Files(t, map[string]string{"main.tf": fmt.Sprintf(`
				terraform {
				  required_providers { aws = { source = "hashicorp/aws", version = %q } }
				}
				provider "aws" {
				  region                      = "us-east-1"
				  access_key                  = "test"
				  secret_key                  = "test"
				  skip_credentials_validation = true
				  skip_requesting_account_id  = true
				}
				data "aws_partition" "here" {}`, version)})})
			mustPlan(t, r)
			mustPlan(t, r)
		})
	}
}
