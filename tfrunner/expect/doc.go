// Package expect holds ready-made checks for plans and states, for tests and
// release gates alike.
//
// A check selects instances with a pattern (see [tfaddr.Pattern]). All of them
// must pass, and the failure lists each that does not:
//
//	aws_vpc.main: tags.env = "dev", want "ci"
//
// No check passes by accident:
//
//   - A pattern that matches nothing fails, unless absence is what was asked.
//   - An unknown or absent value passes neither an equality nor an inequality.
//   - A replacement counts as a destroy.
//   - In a check that guards against loss, such as [NoDestroy], a pattern that
//     has a wildcard and names no module covers every module.
//   - A plan whose planning failed passes nothing.
//   - A check about changes refuses a state, which has none.
//
// Failures mask secrets.
package expect
