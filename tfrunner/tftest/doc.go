// Package tftest runs Terraform modules from Go tests.
//
// [New] makes a sandbox that is destroyed when the test ends, and its methods fail the test
// instead of returning errors. No TestMain is needed. The sandbox is destroyed too when the
// test's deadline nears, on Ctrl-C or SIGTERM, and by a supervisor if the process dies.
//
// While developing, TFRUNNER_KEEP=always keeps each sandbox for the next run of its test to resume,
// and TFRUNNER_KEEP=failed keeps those of tests that fail. `tfrunner sweep -dry-run` lists them.
package tftest
