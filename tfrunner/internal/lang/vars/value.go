package vars

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
)

// A Value is the value of a variable. However it is printed or marshaled, it hides the value of a
// sensitive or ephemeral variable, and any copy of one within its strings. The zero Value is null.
type Value struct {
	// A function, because fmt prints the fields of a Value that it reaches through unexported fields.
	get    func() cty.Value
	secret bool
	hidden *secrets // nil once revealed
}

func (v Value) cty() cty.Value {
	if v.get == nil {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return v.get()
}

// Decode stores the value in what into points to, as encoding/json would, even if it is secret.
// A number that is stored in an interface becomes a [json.Number], and so stays exact.
func (v Value) Decode(into any) error {
	decoder := json.NewDecoder(bytes.NewReader(printer{format: JSON}.print(v.cty())))
	decoder.UseNumber()
	err := decoder.Decode(into)
	if err != nil && v.secret {
		return fmt.Errorf("the secret value does not fit a %T", into) // the decoder's message may quote it
	}
	return err
}

// String gives the value in HCL, on one line.
func (v Value) String() string {
	if v.secret && v.hidden != nil {
		return redact.Mark
	}
	return string(v.print(HCL))
}

// MarshalJSON gives the value in JSON, or the string "(sensitive)".
func (v Value) MarshalJSON() ([]byte, error) {
	if v.secret && v.hidden != nil {
		return strconv.AppendQuote(nil, redact.Mark), nil
	}
	return v.print(JSON), nil
}

func (v Value) print(format Format) []byte {
	p := printer{format: format}
	if v.hidden != nil {
		p.mask = v.hidden.mask
	}
	return p.print(v.cty())
}
