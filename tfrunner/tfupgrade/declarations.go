package tfupgrade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

// declared returns a finding that needs no caller. There is one of each severity for a subject.
func declared(s severity, kind, subject, summary string, details ...string) *entry {
	return &entry{severity: s, Finding: Finding{Kind: kind, Subject: subject, Summary: summary, Details: details}}
}

// compareDeclarations finds what the variables and outputs of the two releases show by themselves.
func compareDeclarations(old, next *release, found findings) {
	for _, name := range union(sortedKeys(old.sites), sortedKeys(next.sites)) {
		was, is := old.sites[name], next.sites[name]
		kind := cmp.Or(was, is).Type
		switch {
		case cmp.Or(was, is).Parent != nil:
		case kind != kindVariable && kind != kindOutput:
			if was == nil && kind == "resource" && !next.isMoveTarget(name) {
				found.add(declared(safe, kindAdded, name, "is added"))
			}
		case is == nil:
			found.add(declared(breaking, kind, name, "is removed"))
		case kind == kindVariable && is.Attrs["default"] == nil && (was == nil || was.Attrs["default"] != nil):
			found.add(declared(breaking, kind, name, "is newly required"))
		case was == nil:
			found.add(declared(safe, kindAdded, name, "is added"))
		case kind == kindVariable:
			compareVariable(was, is, found)
		default:
			for _, mark := range []string{"sensitive", "ephemeral"} {
				if is.Literal(mark) == "true" && was.Literal(mark) != "true" {
					found.add(declared(breaking, kind, name, "is newly "+mark))
				}
			}
		}
	}
}

// compareProviders finds what a release newly asks of its callers' provider blocks.
func compareProviders(old, next *source.Module, found findings) {
	for name := range next.RequiredProviders() {
		for _, alias := range next.RequiredProviders()[name].Aliases {
			if !slices.Contains(old.RequiredProviders()[name].Aliases, alias) {
				found.add(declared(breaking, kindConstraint, "provider "+name+"."+alias, "is newly required"))
			}
		}
	}
	configures := func(b *source.Block) bool { return b.HasSettings() || b.Attrs["version"] != nil }
	if i := slices.IndexFunc(next.OfType("provider"), configures); i >= 0 && !slices.ContainsFunc(old.OfType("provider"), configures) {
		found.add(declared(breaking, kindConstraint, "provider "+next.OfType("provider")[i].Labels[0], "is newly configured in the module",
			"Callers can no longer pass their own, or use count, for_each or depends_on."))
	}
}

func compareVariable(was, is *forecast.Site, found findings) {
	a, b := was.Variable, is.Variable
	if lost := lostAttributes(a.Type, b.Type, ""); len(lost) > 0 {
		found.add(declared(breaking, kindVariable, is.Name, "loses attributes, which Terraform then ignores in silence", lost...))
	}
	switch {
	case was.Attrs["default"] == nil && is.Attrs["default"] != nil:
		found.add(declared(safe, kindVariable, is.Name, "is no longer required"))
	case was.Attrs["default"] != nil && !forecast.Same(b.Convert(a.Default), b.Default):
		change := literal(a.Default) + " -> " + literal(b.Default)
		if was.IsSecret() || is.IsSecret() {
			change = "(sensitive)"
		}
		found.add(declared(safe, kindVariable, is.Name, "has a new default", change))
	case !a.Type.Equals(b.Type):
		found.add(declared(safe, kindVariable, is.Name, "has a new type"))
	}
}

// literal returns a value in HCL, on one line.
func literal(value cty.Value) string {
	if !value.IsWhollyKnown() {
		return "(invalid)"
	}
	return console.Cut(strings.Join(strings.Fields(string(hclwrite.TokensForValue(value).Bytes())), " "), 200)
}
