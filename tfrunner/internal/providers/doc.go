// Package providers stands between Terraform and the providers of one runner.
//
// A [Host] listens on a private socket for each provider, and Terraform attaches to those through
// TF_REATTACH_PROVIDERS instead of starting processes. Behind a socket is a proxy, which passes
// messages on, undecoded, to instances of the provider: processes that last from one command to
// the next, or servers within this process. Terraform opens a connection for each provider block.
// The proxy binds it to an instance when it is configured, so that no instance ever sees two
// configurations. A mocked provider is never configured, and only validates.
package providers
