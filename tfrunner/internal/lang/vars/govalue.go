package vars

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math/big"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// FromGo returns the value that Terraform would read from v's JSON, by the rules of [Values]: slices become
// tuples, and maps and structs objects. The options adjust how it is encoded.
func FromGo(v any, options ...json.Options) (cty.Value, error) {
	data, err := json.Marshal(v, json.JoinOptions(options...), jsonv1.OmitEmptyWithLegacySemantics(true), json.WithMarshalers(exactMarshalers()))
	if err != nil {
		// The encoder's message may quote keys, or whatever a MarshalJSON method said.
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.GoType != nil {
			return cty.NilVal, fmt.Errorf("Terraform has no value for this Go %s", semantic.GoType) //nolint:staticcheck // a proper noun
		}
		return cty.NilVal, errors.New("the Go value holds a string that is not UTF-8, a repeated key or a cycle")
	}

	file, diags := source.Parse("value.json", fmt.Appendf(nil, `{"v":%s}`, data))
	if diags.HasErrors() {
		return cty.NilVal, errors.New(diags[0].Summary + ". " + diags[0].Detail)
	}
	attrs, _ := file.Body.JustAttributes()
	value, diags := attrs["v"].Expr.Value(nil)
	if diags.HasErrors() {
		return cty.NilVal, errors.New(diags[0].Summary)
	}
	return value, nil
}

// exactMarshalers cover the types whose usual JSON is a string, is empty, or hides a secret.
func exactMarshalers() *json.Marshalers {
	return json.JoinMarshalers(
		json.MarshalFunc(func(n stdjson.Number) ([]byte, error) { return stdjson.Marshal(n) }),
		json.MarshalFunc(func(n *big.Float) ([]byte, error) { return ctyJSON(cty.NumberVal(n)) }),
		json.MarshalFunc(func(n *big.Rat) ([]byte, error) {
			return ctyJSON(cty.NumberVal(new(big.Float).SetPrec(512).SetRat(n))) // cty's precision
		}),
		json.MarshalFunc(func(v Value) ([]byte, error) { return ctyJSON(v.cty()) }),
		json.MarshalFunc(ctyJSON),
	)
}

func ctyJSON(v cty.Value) ([]byte, error) {
	if v.ContainsMarked() || !v.IsWhollyKnown() || !inRange(v) || hasInfinity(v) {
		return nil, errors.New("not a plain, finite value")
	}
	return printer{format: JSON}.print(v), nil
}
