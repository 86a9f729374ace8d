package test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestWarmMatchesPlainOnRealProviders(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "random", "local", "time")
	last := warmCompare(t, nil, map[string]string{"main.tf": `
		resource "random_integer" "n" {
		  min  = 1
		  max  = 1000
		  seed = "fixed"
		}
		resource "time_static" "t" { rfc3339 = "2020-02-29T00:00:00Z" }
		resource "local_file" "f" {
		  filename = "out/${time_static.t.year}.txt"
		  content  = random_integer.n.result
		}`,
	}, map[string]string{"main.tf": `
		resource "time_static" "t" { rfc3339 = "2020-02-29T00:00:00Z" }
		output "out" { value = time_static.t.day }`,
	})
	assert.Equal(t, "29", fmt.Sprint(last.Outputs["out"]))
}

// warmOfflineAWS returns an environment in which the AWS provider can reach only a server that fails the test.
func warmOfflineAWS(t *testing.T) map[string]string {
	t.Helper()
	testenv.NeedProviders(t, "aws")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the provider called %s %s", r.Method, r.URL)
		w.WriteHeader(http.StatusBadRequest)
	}))
	t.Cleanup(server.Close)
	return map[string]string{"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true"}
}

func TestWarmAliasesNeverMixOnAWS(t *testing.T) {
	t.Parallel()
	const offline = `
		access_key                  = "test"
		secret_key                  = "test"
		skip_credentials_validation = true
		skip_requesting_account_id  = true
		skip_metadata_api_check     = true`
	tf := warmRepeat(t, tfrunner.Config{Env: warmOfflineAWS(t), Dir: testenv.Files(t, map[string]string{"main.tf": `
		provider "aws" {
		  region = "us-east-1"` + offline + `
		}
		provider "aws" {
		  alias  = "europe"
		  region = "eu-west-1"` + offline + `
		}
		data "aws_region" "home" {}
		data "aws_region" "away" { provider = aws.europe }
		resource "aws_ssm_parameter" "p" {
		  provider = aws.europe
		  name     = "/${data.aws_region.home.region}/${data.aws_region.away.region}"
		  type     = "String"
		  value    = "v"
		}`})}, 50)
	tf.Plan(
		expect.Attr("aws_ssm_parameter.p", "name", "/us-east-1/eu-west-1"),
		expect.Attr("aws_ssm_parameter.p", "region", "eu-west-1"),
	)
}

func TestObjectsOnlyInTheStateAreDeletedAndTheirProvisionersRun(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "random")
	mark := filepath.Join(t.TempDir(), "ran")
	for _, provisioner := range []string{"", fmt.Sprintf("provisioner \"local-exec\" {\nwhen = destroy\ncommand = \"touch '%s'\"\n}", mark)} {
		var deleted []string
		r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{
			Dir: testenv.Files(t, map[string]string{"main.tf": `
				resource "random_pet" "a" {}
				resource "random_pet" "b" {
				  prefix = random_pet.a.id
				  ` + provisioner + `
				}`}),
			OnEvent: func(e tfrunner.Event) {
				if e.Kind == tfrunner.ResourceFinished && e.Action == tfplan.Delete {
					deleted = append(deleted, e.Address)
				}
			},
		})
		require.NoError(t, err)
		plan, err := r.Plan(t.Context())
		require.NoError(t, err)
		_, err = r.Apply(t.Context(), plan)
		require.NoError(t, errors.Join(err, r.Close()))
		assert.Equal(t, []string{"random_pet.b", "random_pet.a"}, deleted)
	}
	assert.FileExists(t, mark)
}
