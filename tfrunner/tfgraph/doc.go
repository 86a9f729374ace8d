// Package tfgraph is the dependency graph of a Terraform configuration.
//
// Its nodes are resource, data and ephemeral blocks, whose addresses have no
// instance keys. An edge leads from a block to one that it depends on, and keeps
// its route: the locals, module inputs, outputs and providers in between.
//
// A graph comes from a plan's Graph method. Its queries take a
// [tfaddr.Pattern] as text, ignore any keys in it, and fail if it matches no
// block. Where a [Gap] may hide part of the answer, a query returns the part
// that is known together with [ErrIncomplete].
package tfgraph
