// Package tfplan reads the JSON that `terraform show -json` prints for a saved
// plan or a state. It needs no Terraform.
//
// A [Plan] lists a [Change] for each resource instance. Most programs need two methods:
//
//   - [Plan.Changes] returns all that the plan does.
//   - [Plan.Resource] returns one object, changed or not. For several, [Plan.Select]
//     takes the same patterns.
//
// A [Value] in a change is absent, null, unknown or known, and may be sensitive. Printing
// or marshalling anything from this package masks secrets, both those that Terraform marks
// and copies of them elsewhere; [As] decodes a value in clear.
//
// Package expect holds ready-made checks for [Plan.Check].
package tfplan
