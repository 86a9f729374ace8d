// Package tfcover measures how much of a Terraform module the tests exercise.
//
// Give every runner the same [Profile] in its Config, and then ask for the [Report]. Across the packages of a
// `go test` run, set the environment variable TFRUNNER_COVER to a directory instead, and read it with [Load]
// or `tfrunner cover`.
//
// The root module and the local modules that it calls are counted. Remote modules and examples are not.
package tfcover
