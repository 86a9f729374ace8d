package providers

import (
	"slices"
	"strings"
)

// reuseVariable adds to safeToReuse, as a list such as "hashicorp/google,acme/thing".
const reuseVariable = "TFRUNNER_REUSE_PROVIDERS"

// safeToReuse lists the providers that keep nothing from one configuration to the next, as test/warm_reuse_test.go shows.
// Others may keep their clients, with the credentials and the answers of the first command.
var safeToReuse = []string{
	"hashicorp/archive", "hashicorp/aws", "hashicorp/local", "hashicorp/null", "hashicorp/random", "hashicorp/time", "hashicorp/tls",
}

// reusable reports whether one process of the provider may serve several commands.
func (o Options) reusable(address string) bool {
	sources := slices.Concat(safeToReuse, strings.Split(o.Env[reuseVariable], ","))
	return !o.Fresh && slices.ContainsFunc(sources, func(source string) bool {
		listed, _ := Address(strings.TrimSpace(source), o.Tofu)
		return listed == address
	})
}
