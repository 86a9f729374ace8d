package vars

import (
	"errors"
	"iter"
	"math/big"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// Terraform writes numbers out in full, so the few bytes of 1e999999999 would fill a gigabyte.
const maxBinaryExponent = 3325

var errRange = errors.New("a number other than 0 must lie between 1e-1000 and 1e1000 in size")

func inRange(v cty.Value) bool {
	return !hasNumber(v, func(n *big.Float) bool {
		exponent := n.MantExp(nil)
		return max(exponent, -exponent) > maxBinaryExponent
	})
}

func hasInfinity(v cty.Value) bool { return hasNumber(v, (*big.Float).IsInf) }

func hasNumber(v cty.Value, match func(*big.Float) bool) bool {
	for leaf := range leaves(v) {
		if leaf.Type() == cty.Number && match(leaf.AsBigFloat()) {
			return true
		}
	}
	return false
}

// leaves yields the strings, numbers and bools within v.
func leaves(v cty.Value) iter.Seq[cty.Value] {
	return func(yield func(cty.Value) bool) { walkLeaves(v, yield) }
}

func walkLeaves(v cty.Value, yield func(cty.Value) bool) bool {
	if v.IsNull() || !v.IsKnown() {
		return true
	}
	if v.Type().IsPrimitiveType() {
		return yield(v)
	}
	for _, elem := range v.Elements() {
		if !walkLeaves(elem, yield) {
			return false
		}
	}
	return true
}

// numberText returns the shortest decimal that parses back to n. Package big is slow
// to find it at cty's precision, so this tries the spellings of smaller types first.
func numberText(n *big.Float) string {
	if i, accuracy := n.Int64(); accuracy == big.Exact && i != 0 {
		return strconv.FormatInt(i, 10)
	}
	f, _ := n.Float64()
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if parsed, err := cty.ParseNumberVal(text); err == nil && parsed.AsBigFloat().Cmp(n) == 0 {
		return text
	}
	return n.Text('f', -1)
}
