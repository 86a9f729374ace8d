package tffunc

import (
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"
)

// MaxWork is how many values one evaluation may handle. Each [BytesPerValue] of a string count as one more.
const (
	MaxWork       = 1_000_000
	BytesPerValue = 100
)

// size counts the values in v, but stops once they are more than most. Values may share parts, so there can be very many.
func size(v cty.Value, most float64) float64 {
	v, _ = v.Unmark()
	switch {
	case !v.IsKnown() || v.IsNull():
		return 1
	case v.Type() == cty.String:
		return 1 + float64(len(v.AsString()))/BytesPerValue
	case v.Type() == cty.Number: // printing one takes time quadratic in its digits
		return 1 + math.Pow(float64(v.AsBigFloat().MantExp(nil))/200, 2)
	case !v.CanIterateElements():
		return 1
	}
	total := 1.0
	for _, element := range v.Elements() {
		if total += size(element, most-total); total > most {
			break
		}
	}
	return total
}

// costs estimates the work of each function that can do far more than its arguments' size suggests.
var costs = map[string]func(args []cty.Value) float64{
	"setproduct": func(args []cty.Value) float64 {
		product := float64(len(args))
		for _, set := range args {
			product *= count(set)
		}
		return product
	},
	"distinct": func(args []cty.Value) float64 { return math.Pow(count(args[0]), 2) / 20 },
	"indent": func(args []cty.Value) float64 {
		spaces, _ := args[0].AsBigFloat().Float64()
		return spaces * float64(1+strings.Count(args[1].AsString(), "\n")) / BytesPerValue
	},
	"join": func(args []cty.Value) float64 {
		return elements(args[1:]) * float64(len(args[0].AsString())) / BytesPerValue
	},
	"replace": func(args []cty.Value) float64 {
		text, search, with := args[0].AsString(), args[1].AsString(), args[2].AsString()
		matches, copies := strings.Count(text, search), 0
		if pattern, ok := patternOf(search); ok {
			if compiled, err := regexp.Compile(pattern); err == nil {
				matches, copies = len(compiled.FindAllStringIndex(text, -1)), strings.Count(with, "$")
			}
		}
		return (float64(matches)*float64(len(with)) + float64(copies)*float64(len(text))) / BytesPerValue
	},
	"format": formatCost,
	"formatlist": func(args []cty.Value) float64 {
		var rows float64
		var scalars []cty.Value
		for _, arg := range args {
			if rows = max(rows, count(arg)); count(arg) == 1 {
				scalars = append(scalars, arg)
			}
		}
		return rows*formatCost(scalars) + formatCost(args)
	},
	"jsondecode": func(args []cty.Value) float64 {
		// The decoder takes time quadratic in the nesting, and a deep enough document overflows its stack.
		depth, deepest := 0.0, 0.0
		for tokens := json.NewDecoder(strings.NewReader(args[0].AsString())); deepest <= maxDepth; deepest = max(deepest, depth) {
			switch token, err := tokens.Token(); {
			case err != nil:
				return 0
			case token == json.Delim('[') || token == json.Delim('{'):
				depth++
			case token == json.Delim(']') || token == json.Delim('}'):
				depth--
			}
		}
		return math.Inf(1)
	},
	"yamldecode": func(args []cty.Value) float64 {
		var document yaml.Node
		if text := args[0].AsString(); yaml.Unmarshal([]byte(text), &document) != nil {
			return float64(len(text)) * BytesPerValue // it may be too deep; a short one is left to give its own error
		}
		return yamlSize(&document, map[*yaml.Node]float64{})
	},
}

const maxDepth = 1000

func count(v cty.Value) float64 {
	if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
		return 1
	}
	return float64(v.LengthInt())
}

func elements(lists []cty.Value) (total float64) {
	for _, list := range lists {
		total += count(list)
	}
	return total
}

var verb = regexp.MustCompile(`%[-+# 0]*(\d*)(?:\.(\d*))?(\[)?`)

func formatCost(args []cty.Value) float64 {
	text := args[0].AsString()
	bytes, repeats := float64(len(text)), 1.0
	for _, match := range verb.FindAllStringSubmatch(text, -1) {
		width, _ := strconv.ParseFloat(match[1], 64)
		precision, _ := strconv.ParseFloat(match[2], 64)
		bytes, repeats = bytes+width+precision, repeats+float64(len(match[3]))
	}
	return bytes/BytesPerValue + repeats*size(cty.TupleVal(args[1:]), MaxWork)
}

// yamlSize counts a document's values, with its aliases expanded.
func yamlSize(node *yaml.Node, known map[*yaml.Node]float64) float64 {
	if node.Alias != nil {
		return known[node.Alias]
	}
	total := 1.0
	for _, child := range node.Content {
		total += yamlSize(child, known)
	}
	if node.Anchor != "" {
		known[node] = total
	}
	return total
}

// limited returns f, except that a call which costs more than MaxWork gives tooLarge and err.
func limited(f function.Function, cost func([]cty.Value) float64, tooLarge cty.Value, err error) function.Function {
	return function.New(withParams(specify(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		plain, _ := cty.TupleVal(args).UnmarkDeep()
		if len(args) > 0 && cost(plain.AsValueSlice()) > MaxWork {
			return tooLarge, err
		}
		return f.Call(args)
	}), f.VarParam(), f.Params()...))
}
