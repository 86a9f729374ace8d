package ccesim

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/standin"
)

// Providers returns the stand-in for huaweicloud/huaweicloud, for Config.Providers. It calls this
// cloud and no other: of a module's provider block, and of the environment, it heeds only the block's region.
func (c *Cloud) Providers() []tfrunner.Provider {
	client := &api.Client{URL: c.server.URL, Keys: c.keys, HTTP: c.server.Client()}
	return []tfrunner.Provider{{
		Source: "huaweicloud/huaweicloud",
		V6: func() tfprotov6.ProviderServer {
			return olderSDK{providerserver.NewProtocol6(standin.New(client, DefaultRegion))()}
		},
	}}
}

// olderSDK lets a result differ from its plan, as the real provider's SDK does: an update plans no new status, yet may end with one.
type olderSDK struct{ tfprotov6.ProviderServer }

func (p olderSDK) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	resp, err := p.ProviderServer.ApplyResourceChange(ctx, req)
	if resp != nil {
		resp.UnsafeToUseLegacyTypeSystem = true //nolint:staticcheck // it is meant for that SDK
	}
	return resp, err
}

// Terraform itself must still be able to download the provider.
const registries = "registry.terraform.io,releases.hashicorp.com,registry.opentofu.org,github.com,.githubusercontent.com"

// RealProvider returns what points the real huaweicloud provider at the simulator, in place of [Cloud.Providers]:
// a provider block, to be saved as a file of the root module, and the environment for Config.Env.
//
// Both are needed. The provider has no environment variable for endpoints, and it sends add-on calls to
// "<cluster id>.<endpoint>", a host that it reaches only with the simulator as its proxy.
func (c *Cloud) RealProvider() (block string, env map[string]string) {
	env = map[string]string{}
	for _, entry := range os.Environ() {
		// A profile, a token or a role in the caller's shell would outrank the block.
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "HW_") || strings.HasPrefix(name, "OS_") {
			env[name] = ""
		}
	}
	for name, value := range map[string]string{"HTTP_PROXY": c.server.URL, "HTTPS_PROXY": c.server.URL, "NO_PROXY": registries} {
		env[name], env[strings.ToLower(name)] = value, value
	}
	env["SKIP_CHECK_WEBSITE_TYPE"], env["SKIP_CHECK_UPGRADE"] = "true", "true" // older versions lack the arguments

	return fmt.Sprintf(`provider "huaweicloud" {
  region      = %[1]q
  access_key  = %[2]q
  secret_key  = %[3]q
  auth_url    = "%[4]s/v3"
  endpoints   = { iam = %[4]q, cce = %[4]q }
  cloud       = "ccesim.invalid"
  max_retries = 0
}
`, DefaultRegion, c.keys.Access, c.keys.Secret, c.server.URL), env
}
