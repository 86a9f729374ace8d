// Package tfmutate shows what a module's .tftest.hcl suite would miss.
//
// [Run] changes the module in one small way at a time, in a sandbox's copy, and runs the suite on each such mutant.
// A mutant that the suite passes has survived: the same slip could be made in earnest, and no test would say so.
//
// Only what is mocked is run, so nothing real is read or created.
package tfmutate
