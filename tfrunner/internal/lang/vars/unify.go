package vars

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// maxShapes limits the different types among the elements of one collection with "any" in its type.
// Finding their common type takes quadratic time, here and in Terraform.
const maxShapes = 2000

var errMixed = errors.New("all elements must have the same type")

// unify converts elems, in place, to the one type that they would share in a collection of type typ.
// It asks cty about one element of each type, since the others cannot change the answer.
func unify(elems []cty.Value, typ cty.Type) error {
	samples := oneOfEachType(elems)
	switch {
	case len(samples) == 1:
		return nil
	case len(samples) > maxShapes:
		return fmt.Errorf("the elements are of more than %d different types; declare their type", maxShapes)
	}

	sample := cty.TupleVal(samples)
	if typ.IsMapType() {
		byKey := make(map[string]cty.Value, len(samples))
		for i, s := range samples {
			byKey[strconv.Itoa(i)] = s
		}
		sample = cty.ObjectVal(byKey)
	}
	unified, err := convert.Convert(sample, typ)
	if err != nil {
		return errMixed
	}

	var c conversion
	for i, elem := range elems {
		elems[i] = c.convert(elem, unified.Type().ElementType())
	}
	if c.failed > 0 || !cty.CanListVal(elems) {
		return errMixed
	}
	return nil
}

func oneOfEachType(values []cty.Value) []cty.Value {
	var samples []cty.Value
	seen := map[string]bool{}
	for i, v := range values {
		if i > 0 && v.Type().Equals(values[i-1].Type()) {
			continue
		}
		if name := v.Type().GoString(); !seen[name] {
			seen[name] = true
			samples = append(samples, v)
		}
	}
	return samples
}
