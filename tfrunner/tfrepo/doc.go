// Package tfrepo works on a whole repository. It finds the modules, suites, examples and Terragrunt units in it,
// tells which of them a change affects, and takes a module through its lifecycle.
//
// An argument that names directories is a path, or a pattern such as ./... for a directory and all below it.
// A pattern passes over the names that Go's does, and node_modules.
package tfrepo
