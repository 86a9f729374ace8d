// Package terratestcompat moves a test suite over from Terratest one step at a time.
//
// [Config] turns the Options that a test already builds into a tfrunner.Config. [Options] goes the
// other way, so that helpers written for Terratest work on a sandbox, which then cleans up after them.
//
// It is the only package of tfrunner that links Terratest into a program.
package terratestcompat
