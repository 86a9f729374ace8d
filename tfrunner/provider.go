package tfrunner

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
)

// A Provider runs within this process, in place of the one that Terraform would install.
// Set either V6 or V5. It is called for each configuration of the provider, and should return a new
// server each time. The server sees this process's environment and directory, not Terraform's.
type Provider struct {
	Source string // as in required_providers, such as "hashicorp/aws"
	V6     func() tfprotov6.ProviderServer
	V5     func() tfprotov5.ProviderServer
}

func served(list []Provider) []providers.Served {
	var all []providers.Served
	for _, p := range list {
		all = append(all, providers.Served(p))
	}
	return all
}
