package providers

import (
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// reuseVariable names more providers to reuse, in any version, as a list such as "hashicorp/google,acme/thing".
const reuseVariable = "TFRUNNER_REUSE_PROVIDERS"

// safeToReuse gives the providers that keep nothing from one configuration to the next, as test/warm_reuse_test.go shows,
// each with the versions for which that holds, or "" for all. Others may keep their clients, with the credentials and
// the answers of the first command. Version 5 of the AWS provider cannot be configured twice with a CA bundle.
var safeToReuse = map[string]string{
	"hashicorp/aws":     ">= 6.46, < 7",
	"hashicorp/archive": "", "hashicorp/local": "", "hashicorp/null": "", "hashicorp/random": "", "hashicorp/time": "", "hashicorp/tls": "",
}

// reusable reports whether one process of the provider may serve several commands.
func (o Options) reusable(address string) bool {
	asked := slices.ContainsFunc(strings.Split(o.Env[reuseVariable], ","), func(text string) bool { return o.isSourceOf(text, address) })
	return !o.Fresh && (asked || o.knownReusable(address))
}

func (o Options) knownReusable(address string) bool {
	for source, versions := range safeToReuse {
		if o.isSourceOf(source, address) {
			return versions == "" || o.hasVersion(address, versions)
		}
	}
	return false
}

func (o Options) isSourceOf(text, address string) bool {
	listed, _ := source.ProviderAddress(strings.TrimSpace(text), o.Tofu)
	return listed == address
}

func (o Options) hasVersion(address, constraints string) bool {
	for _, p := range o.Installed {
		if v, err := version.NewVersion(p.Version); p.Address == address && err == nil {
			return version.MustConstraints(version.NewConstraint(constraints)).Check(v)
		}
	}
	return false
}
