// Package tfupgrade checks whether a release of a module breaks the callers of the last one.
//
// [Run] applies the old release for each caller, and plans the new one over it. The callers are the old release's
// examples, its defaults, and generated inputs that aim at what has changed. Providers are mocked, so it needs no
// account and creates nothing. The [Result] has a verdict, and a [Finding] for each cause.
//
// In a test, call tftest.Upgrade. Package report writes a result for people and for CI systems.
package tfupgrade
