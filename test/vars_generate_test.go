package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A varsGenerator makes types, and values that mostly fit them. It shares no code with the product.
type varsGenerator struct{ *rand.Rand }

func newVarsGenerator(seed uint64) varsGenerator {
	return varsGenerator{rand.New(rand.NewPCG(seed, 0))}
}

func (g varsGenerator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g varsGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

type varsType struct {
	kind     string
	parts    []varsType // the element, the elements of a tuple, or the attributes a, b and c
	optional bool
	fallback string // of an optional attribute, in HCL
}

func (g varsGenerator) typ(depth int) varsType {
	t := varsType{kind: g.pick("string", "string", "number", "number", "bool", "any")}
	if depth == 0 || g.oneIn(4) {
		return t
	}
	t.kind = g.pick("list", "set", "map", "tuple", "object", "object")
	count := 1
	if t.kind == "tuple" || t.kind == "object" {
		count = g.IntN(4)
	}
	for range count {
		part := g.typ(depth - 1)
		if part.optional = t.kind == "object" && g.oneIn(2); part.optional && g.oneIn(2) {
			part.fallback = g.hcl(g.value(part))
		}
		t.parts = append(t.parts, part)
	}
	return t
}

func (t varsType) String() string {
	var parts []string
	for i, part := range t.parts {
		text := part.String()
		if part.optional {
			text = "optional(" + strings.TrimSuffix(text+", "+part.fallback, ", ") + ")"
		}
		if t.kind == "object" {
			text = fmt.Sprintf("%c = %s", 'a'+i, text)
		}
		parts = append(parts, text)
	}
	switch inner := strings.Join(parts, ", "); t.kind {
	case "list", "set", "map":
		return t.kind + "(" + inner + ")"
	case "tuple":
		return "tuple([" + inner + "])"
	case "object":
		return "object({" + inner + "})"
	}
	return t.kind
}

// value returns nil, a string, a json.Number, a bool, or a slice or map of those.
func (g varsGenerator) value(t varsType) any {
	switch {
	case g.oneIn(15):
		return nil
	case t.kind == "any", g.oneIn(30):
		return g.value(g.typ(g.IntN(3)))
	}
	switch t.kind {
	case "string":
		return []any{g.text(), g.text(), g.text(), g.number(), g.oneIn(2)}[g.IntN(5)]
	case "number":
		return []any{g.number(), g.number(), g.number().String()}[g.IntN(3)]
	case "bool":
		return []any{true, false, g.pick("true", "false", "1", "0")}[g.IntN(3)]
	case "map", "object":
		return g.mapping(t)
	}
	parts := t.parts
	if t.kind != "tuple" {
		parts = slices.Repeat(parts, g.IntN(4))
	}
	elements := []any{}
	for _, part := range parts {
		elements = append(elements, g.value(part))
	}
	return elements
}

func (g varsGenerator) mapping(t varsType) map[string]any {
	members := map[string]any{}
	if t.kind == "map" {
		for range g.IntN(4) {
			members[g.pick("a", "b", "for", "null", "1", g.text())] = g.value(t.parts[0])
		}
		return members
	}
	for i, part := range t.parts {
		if !part.optional || g.oneIn(2) {
			members[string(rune('a'+i))] = g.value(part)
		}
	}
	if g.oneIn(10) {
		members["extra"] = g.text()
	}
	return members
}

func (g varsGenerator) text() string {
	var text string
	for range g.IntN(5) {
		text += g.pick("a", "dev", "7", " ", "$", "%", "{", "}", "${x}", "%{", "$${", "~", `"`, "'", `\`, `C:\temp`, "\n", "\r\n", "\t",
			"\x1b", "#", "//", "<<EOT", "=", ",", "<&>", "日本語", "é", "😀", "\u2028", "\ufeff", "\U000e0001", "null", "true")
	}
	return text
}

func (g varsGenerator) number() json.Number {
	return json.Number(g.pick("0", "1", "-7", "42", "0.1", "-2.5", "0.0000001", "9223372036854775809", "9007199254740993",
		"-123456789012345678901234567890", "3.141592653589793238462643383279", fmt.Sprint(g.Int64())))
}

// hcl writes a value on one line, now and then as an expression that gives it.
func (g varsGenerator) hcl(value any) string {
	var parts []string
	switch v := value.(type) {
	case []any:
		for _, element := range v {
			parts = append(parts, g.hcl(element))
		}
		return fmt.Sprintf(g.pick("[%s]", "[%s]", "[%s]", "[for x in [%s] : x]"), strings.Join(parts, ", "))
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, g.hcl(key)+g.pick(" = ", ": ")+g.hcl(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case json.Number:
		return v.String() + g.pick("", "", "", "", "e2", " + 1", " / 3")
	}
	return strings.NewReplacer("$", `\u0024`, "%", `\u0025`).Replace(varsJSON(value))
}

func varsJSON(value any) string {
	text, _ := json.Marshal(value) // generated values always marshal
	return string(text)
}
