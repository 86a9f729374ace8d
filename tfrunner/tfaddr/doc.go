// Package tfaddr parses Terraform's addresses, patterns over them, and paths
// into values.
//
// A block is what the configuration declares: module.net.aws_subnet.app. An
// instance is what count and for_each make of it:
// module.net["eu"].aws_subnet.app[0]. An [Address] holds either, and a
// [Pattern] selects many.
//
// Keys are compared by value, so ["\u00e9"] and ["é"] are the same key.
package tfaddr
