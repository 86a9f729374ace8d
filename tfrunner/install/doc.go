// Package install finds a Terraform or OpenTofu binary, and downloads Terraform when none fits.
//
// A download is checked against its publisher's signature and cached by version under
// TFRUNNER_HOME. Any number of processes may share the cache, and it works offline.
package install
