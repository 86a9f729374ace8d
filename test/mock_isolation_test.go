package test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// countingServer returns the URL of a server on the loopback interface, and fails the test if anything connects to it.
func countingServer(t *testing.T) string {
	t.Helper()
	var connections atomic.Int64
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	t.Cleanup(func() {
		server.Close()
		assert.Zero(t, connections.Load(), "connections to the server that the module and the environment name")
	})
	return server.URL
}

func TestMockedProvidersReachNothing(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws", "google", "azurerm")
	url := countingServer(t)
	host := strings.TrimPrefix(url, "http://")
	env := map[string]string{"GCE_METADATA_HOST": host, "AWS_EC2_METADATA_DISABLED": "false", "ARM_USE_MSI": "true"}
	for name := range strings.FieldsSeq(`HTTP_PROXY HTTPS_PROXY http_proxy https_proxy AWS_ENDPOINT_URL AWS_ENDPOINT_URL_DYNAMODB
		AWS_EC2_METADATA_SERVICE_ENDPOINT AWS_CONTAINER_CREDENTIALS_FULL_URI ARM_MSI_ENDPOINT ARM_OIDC_REQUEST_URL GOOGLE_STORAGE_CUSTOM_ENDPOINT`) {
		env[name] = url + "/"
	}
	module := strings.NewReplacer("URL", url, "HOST", host).Replace(`
		variable "key" { default = "a" }
		provider "aws" {
		  region                        = "eu-west-1"
		  http_proxy                    = "URL"
		  https_proxy                   = "URL"
		  ec2_metadata_service_endpoint = "URL"
		  assume_role { role_arn = "arn:aws:iam::111122223333:role/deploy" }
		  endpoints {
		    dynamodb = "URL"
		    iam      = "URL"
		    sts      = "URL"
		  }
		}
		provider "google" {
		  project                          = "demo"
		  compute_custom_endpoint          = "URL/compute/v1/"
		  resource_manager_custom_endpoint = "URL/v1/"
		}
		provider "azurerm" {
		  features {}
		  use_msi       = true
		  msi_endpoint  = "URL"
		  metadata_host = "HOST"
		}
		data "aws_caller_identity" "me" {}
		data "google_compute_zones" "all" {}
		data "azurerm_client_config" "me" {}
		resource "aws_dynamodb_table" "t" {
		  name         = "table"
		  billing_mode = "PAY_PER_REQUEST"
		  hash_key     = var.key
		  attribute {
		    name = var.key
		    type = "S"
		  }
		}
		resource "google_compute_network" "n" { name = var.key }
		resource "azurerm_resource_group" "g" {
		  name     = var.key
		  location = "northeurope"
		}`)
	tf := tftest.New(t, tfrunner.Config{
		Dir: testenv.Files(t, map[string]string{"main.tf": module}), Env: env, Mocks: []tfrunner.Mock{{Provider: tfrunner.AllProviders}},
	})
	tf.Apply()
	tf.SetVars(tfvars.Values{"key": "b"})
	tf.Apply(
		expect.Action("aws_dynamodb_table.t", tfplan.Replace), // for which it reads the table
		expect.Action("google_compute_network.n", tfplan.Replace),
		expect.Action("azurerm_resource_group.g", tfplan.Replace),
	)
}

// A listeningProvider notes the provider blocks that it is shown.
type listeningProvider struct {
	echoProvider
	shown *atomic.Value
}

func (p *listeningProvider) ValidateConfig(_ context.Context, req provider.ValidateConfigRequest, _ *provider.ValidateConfigResponse) {
	p.shown.Store(req.Config.Raw.String())
}

func TestMockedProvidersGetNoCredentials(t *testing.T) {
	t.Parallel()
	var shown atomic.Value
	listening := &listeningProvider{shown: &shown}
	tftest.New(t, tfrunner.Config{
		Env:       map[string]string{"FAKE_REGION": "invalid"}, // which the provider would reject
		Providers: []tfrunner.Provider{{Source: "example.test/acme/echo", V6: providerserver.NewProtocol6(listening)}},
		Mocks:     []tfrunner.Mock{{Provider: "echo"}, {Provider: "fake"}},
		Dir: testenv.Files(t, map[string]string{"echo.tf": requireEcho + `
			provider "echo" { word = "hunter2" }
			data "echo_word" "w" {}
			module "child" { source = "./child" }`,
			"child/main.tf": testenv.RequireFake + `
			provider "fake" { token = "hunter2" }
			resource "fake_object" "a" { name = "a" }`}),
	}).Apply()
	assert.Contains(t, shown.Load(), "unknown")
	assert.NotContains(t, shown.Load(), "hunter2")
	assert.Empty(t, listening.word)
}
