// Package providers stands between Terraform and the providers of one runner.
//
// A [Host] listens on a private socket for each provider, and Terraform attaches to those through
// TF_REATTACH_PROVIDERS instead of starting processes. Behind a socket is a proxy, which passes
// messages through a chain of handlers to instances of the provider: processes that are started ahead
// of time, or servers within this process. The handlers learn secrets, guard files and keep the journal.
// Terraform opens a connection for each provider block. The proxy binds it to an instance when it is
// configured, so that no instance ever sees two configurations. A mock answers in place of that instance.
package providers
