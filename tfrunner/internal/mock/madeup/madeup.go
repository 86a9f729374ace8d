// Package madeup says what the values that a mock makes up look like, and how they are described to users.
package madeup

import (
	"encoding/base64"
	"fmt"
	"regexp"
)

// These begin a made-up token, and eight hex digits end it. They differ so that each fits some real form.
const (
	Word = "mock"
	Hex  = "0facade00"
	UUID = "0facade0-0000-4000-8000-0000"
)

// Token matches a made-up token wherever a module has put it. Its group is the digits, which tell it from all others.
var Token = regexp.MustCompile(`(?:` + Word + `|` + Hex + `|` + UUID + `)([0-9a-f]{8})`)

// examples have the forms of the tokens, by how those begin.
var examples = map[string]string{Word: "example", Hex: "0123456789abcdef0", UUID: "01234567-89ab-4def-8123-456789abcdef"}

// Example returns a made-up string with plain words for its tokens. That is no secret, even if the string has become one.
func Example(text string) string {
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && Token.Match(decoded) {
		return base64.StdEncoding.EncodeToString([]byte(Example(string(decoded))))
	}
	return Token.ReplaceAllStringFunc(text, func(token string) string { return examples[token[:len(token)-8]] })
}

var fullName = regexp.MustCompile(`^(arn:|/subscriptions/|projects/|https://)`)

// Identifies reports whether a made-up string stands for one object, so that nothing equals it by chance.
func Identifies(text string) bool { return Token.MatchString(text) || fullName.MatchString(text) }

// An Origin is the attribute for which a value was made up. The zero Origin is none.
type Origin struct {
	Kind      string // "resource", "data" or "ephemeral"
	Type      string
	Attribute string // of the object itself, not of a block in it

	// Default means that the value is the null of an argument that the provider could not give its default.
	Default bool
}

// Elsewhere is the origin of a token that came in through a variable, as from a Terragrunt dependency.
var Elsewhere = Origin{Kind: "variable"}

// String names the attribute much as a reference does.
func (o Origin) String() string {
	if o.Kind == "resource" {
		return o.Type + "." + o.Attribute
	}
	return o.Kind + "." + o.Type + "." + o.Attribute
}

// Advice says what was made up, and what to do about it. It is "" for no origin.
func (o Origin) Advice() string {
	if o == (Origin{}) {
		return ""
	}
	if o == Elsewhere {
		return "the mock of another sandbox made it up, or it is Terragrunt's mocked AWS identity; stub what a dependency's output comes from, or set the variable yourself"
	}
	if o.Default {
		return fmt.Sprintf("the provider could not plan %s offline, so the default of %s is not known; set that argument", o.Type, o.Attribute)
	}
	return fmt.Sprintf("the mock made up %s; stub it: %s", o, o.Stub("..."))
}

// Stub returns the block of a mock file that gives the attribute a value, which is in HCL.
func (o Origin) Stub(value string) string {
	return fmt.Sprintf("mock_%s %q { defaults = { %s = %s } }", o.Kind, o.Type, o.Attribute, value)
}
