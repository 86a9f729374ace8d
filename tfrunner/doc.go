// Package tfrunner drives Terraform and OpenTofu from Go.
//
// A [Runner] plans, applies and destroys one root module. There are two ways to get one:
//
//   - [Sandbox] runs a private copy with private state, for tests and previews. Whatever it
//     creates is destroyed: by Close, by a supervisor process if this one dies, or else by [Sweep].
//   - [Open] runs the directory itself on its own backend, for release pipelines. It never
//     destroys by itself.
//
// Plans are read with package tfplan and checked with package expect. In tests, package tftest
// wraps a sandbox. This package prints nothing and installs no signal handler.
package tfrunner
