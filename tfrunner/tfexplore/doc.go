// Package tfexplore looks for inputs that break a Terraform module.
//
// [Run] starts from an input that plans, and plans others that it makes from the types of the variables and from
// how the module uses them. An input that the module's own validations and conditions reject is as it should be.
// A failure in the module's own expressions is a [Finding], and so is a failed check of the caller's. What a provider
// rejects is advice, as is an input that contradicts itself or lacks what it asks for.
// Each is shrunk to the fewest variables that still cause it.
//
// Nothing is applied. In a test, call tftest.Explore.
package tfexplore
