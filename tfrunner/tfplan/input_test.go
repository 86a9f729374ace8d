package tfplan_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/terraformrunner/terraform-runner/internal/recorded"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

const howToGetAPlan = "; to get plan JSON, run `terraform plan -out=tfplan`, then `terraform show -json tfplan`"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	recorded.Files(t, "create.json", func(t *testing.T, data []byte) {
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, data, "", "\t"))
		encode := func(e encoding.Encoding) []byte {
			encoded, err := e.NewEncoder().Bytes(data)
			require.NoError(t, err)
			return encoded
		}
		want, err := tfplan.Parse(data)
		require.NoError(t, err)
		for name, saved := range map[string][]byte{
			"UTF-8 with a BOM":   encode(unicode.UTF8BOM),
			"UTF-16LE":           encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
			"UTF-16BE":           encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
			"indented with CRLF": bytes.ReplaceAll(append([]byte("\n"), indented.Bytes()...), []byte("\n"), []byte("\r\n")),
		} {
			got, err := tfplan.Parse(saved)
			require.NoError(t, err, name)
			assert.Equal(t, printAll(t, want), printAll(t, got), name)
		}
	})
}

func TestOtherFilesAreNamed(t *testing.T) {
	refuses := func(t *testing.T, data []byte, want string) {
		t.Helper()
		_, err := tfplan.Parse(data)
		assert.EqualError(t, err, "cannot read the plan: "+want+howToGetAPlan)
	}
	const wrapped = "it has lines from the wrapper of GitHub's setup-terraform action, which `terraform_wrapper: false` turns off"
	const state = "it is the JSON of a state, which `terraform show -json` prints when given no plan file"
	for name, want := range map[string]string{
		"state.json":       state,
		"empty-state.json": state,
		"stream.jsonl":     "it is the event stream of a command run with -json, such as `terraform plan -json`",
		"outputs.json":     "it has no format_version",
	} {
		recorded.Files(t, name, func(t *testing.T, data []byte) { refuses(t, data, want) })
	}
	for text, want := range map[string]string{
		" \r\n":                                  "it is empty",
		"PK\x03\x04\x14\x00":                     "it is a saved plan in Terraform's binary format",
		"No changes.":                            "it is not a JSON object: it does not start with {",
		"\x1f\x8b\x08\x00":                       "it is compressed with gzip",
		"[command]terraform-bin show\n{}":        wrapped,
		"{}\n::debug::exitcode: 0":               wrapped,
		`{"version":4,"lineage":"x"}`:            "it is a raw state file",
		`{"lineage":"x","encrypted_data":"y"}`:   "it is encrypted by OpenTofu",
		`{"format_version":"1.0","valid":true}`:  "it is the output of `terraform validate -json`",
		`{"provider_schemas":{}}`:                "it is the output of `terraform providers schema -json`",
		`{"format_version":"2.0"}`:               `its format_version is "2.0", and only versions before 2.0 are understood`,
		"{\n\"format_version\":\"1.2\",\n\"a\":": "it is truncated: the JSON breaks off at line 3, column 5",
		"{}\n{}":                                 "it is not valid JSON at line 2, column 1: invalid character '{' after top-level value",
		"{\"a\":\"caf\xe9\"}":                    "it is not valid JSON at line 1, column 10: invalid UTF-8",
		`{"resource_changes":"canary"}`:          "it is not in Terraform's format at line 1, column 21 (/resource_changes)",

		`{"format_version":"1.2","resource_changes":[null]}`:              "a resource change is null",
		`{"format_version":"1.2","resource_changes":[{"address":"a.b"}]}`: "a change of a.b has no actions",
	} {
		refuses(t, []byte(text), want)
	}
	recorded.Files(t, "create.json", func(t *testing.T, data []byte) {
		_, err := tfplan.ParseState(data)
		assert.EqualError(t, err, "cannot read the state: it is the JSON of a plan; to get state JSON, run `terraform show -json`")
		_, err = tfplan.ParseOutputs(data)
		assert.ErrorContains(t, err, "to get them, run `terraform output -json`")
	})
}

func TestEveryTruncationIsNamed(t *testing.T) {
	recorded.Files(t, "create.json", func(t *testing.T, data []byte) {
		for end := 1; end < len(data)-1; end += 37 {
			_, err := tfplan.Parse(data[:end])
			require.ErrorContains(t, err, "it is truncated", "after %d bytes", end)
		}
	})
}

func TestLimits(t *testing.T) {
	nested := func(depth int) error {
		value := strings.Repeat("[", depth) + strings.Repeat("]", depth)
		_, err := tfplan.Parse([]byte(`{"format_version":"1.2","planned_values":{},"variables":{"v":{"value":` + value + `}}}`))
		return err
	}
	assert.NoError(t, nested(200))
	assert.ErrorContains(t, nested(201), "a value is nested more than 200 deep, which is the limit")
	assert.ErrorContains(t, nested(1_000_000), "exceeded max depth")

	_, err := tfplan.Parse(make([]byte, tfplan.MaxSize+1)) // never touched, so never resident
	assert.ErrorContains(t, err, "it is larger than 1024 MiB, which is the limit")
}

// printAll returns all that can be printed of a plan, in every way.
func printAll(t *testing.T, p *tfplan.Plan) string {
	t.Helper()
	things := []any{p, p.Outputs(), p.OutputChanges(), p.Variables(), p.CheckResults(), p.SuggestMoves()}
	for _, c := range append(p.Resources(), p.Drift()...) {
		things = append(things, c, *c, c.Before, c.After, c.Diff())
	}
	var text strings.Builder
	for _, thing := range things {
		marshalled, err := json.Marshal(thing)
		require.NoError(t, err)
		fmt.Fprintf(&text, "%s %v %+[2]v %#[2]v %[2]q\n", marshalled, thing)
	}
	return text.String()
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"move-only.json", "errored-condition.json", "output-only.json", "outputs.json"} {
		data, err := os.ReadFile(filepath.Join(recorded.Engines[0], name))
		require.NoError(f, err)
		f.Add(data, "input")
	}
	f.Add([]byte(`{"format_version":"1.2","resource_changes":[
{"address":"a.b[1]","change":{"actions":["delete","create"],"before":{"x":["{\"y\":1}"],"z":"a"},"after":{"x":[null],"z":"b"},
"after_unknown":{"x":[true]},"before_sensitive":{"x":[true]},"replace_paths":[["x",0]]}},
{"address":"a.b[2]","change":{"actions":["delete"],"before":{"z":"b"}}}]}`), "x[*].y")
	f.Add([]byte(`{"format_version":"1.0","values":{"root_module":{"resources":[{"address":"a.b","values":{"x":1},"sensitive_values":{"x":true}}]}}}`), "x")

	f.Fuzz(exercise)
}

// TestMisshapenPlans swaps parts of real plans for one another, which keeps the
// JSON valid and so reaches further than most of what a fuzzer makes.
func TestMisshapenPlans(t *testing.T) {
	recorded.Files(t, "errored-condition.json", misshape)
	recorded.Files(t, "shift.json", misshape)
}

func misshape(t *testing.T, data []byte) {
	var parts [][2]int64
	for dec := jsontext.NewDecoder(bytes.NewReader(data)); ; {
		if _, err := dec.ReadToken(); err != nil {
			break
		}
		if rest := data[dec.InputOffset():]; bytes.HasPrefix(rest, []byte(":")) {
			value, err := jsontext.NewDecoder(bytes.NewReader(rest[1:])).ReadValue()
			require.NoError(t, err)
			parts = append(parts, [2]int64{dec.InputOffset() + 1, dec.InputOffset() + 1 + int64(len(value))})
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		to, from := parts[random.IntN(len(parts))], parts[random.IntN(len(parts))]
		exercise(t, slices.Concat(data[:to[0]], data[from[0]:from[1]], data[to[1]:]), "input[*]")
	}
}

// exercise reads all that it can of data, which must not panic.
func exercise(t *testing.T, data []byte, path string) {
	if outputs, err := tfplan.ParseOutputs(data); err == nil {
		_ = fmt.Sprint(outputs)
	}
	p, err := tfplan.Parse(data)
	if err != nil {
		if p, err = tfplan.ParseState(data); err != nil {
			return
		}
	}
	printAll(t, p)
	_, err = p.Select(path)
	_ = fmt.Sprint(err)
	for _, c := range p.Resources() {
		for _, v := range []tfplan.Value{c.Before.At(path), c.After.At(path), c.After.At(path).JSON()} {
			_, err := tfplan.As[any](v)
			_ = fmt.Sprint(v, v.IsMasked(), err)
			require.Equal(t, v.IsKnown(), v.Equal(v)) //nolint:gocritic // reflexivity is the property
		}
	}
}
