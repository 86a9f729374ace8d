package tfplan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the length in bytes of the largest JSON that is parsed.
const MaxSize = 1 << 30

// maxDepth is how deeply the lists and objects of one value may nest.
const maxDepth = 200

var errTooDeep = fmt.Errorf("a value is nested more than %d deep, which is the limit", maxDepth)

var errWrapped = errors.New("it has lines from the wrapper of GitHub's setup-terraform action, which `terraform_wrapper: false` turns off")

// Terraform repeats no name, and looking for repeats is a third of decoding.
var decodeOptions = jsontext.AllowDuplicateNames(true)

// decode reads a JSON object into wire, whose spans then point into the
// returned document. Its errors quote nothing from data, which holds secrets.
func decode(data []byte, wire any) (*document, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than %d MiB, which is the limit", MaxSize>>20)
	}
	text := data
	if !bytes.HasPrefix(data, []byte("{")) { // else there is no byte order mark, and no need of a copy
		var err error
		if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
			return nil, err
		}
	}
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return nil, errors.New("it is empty")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return nil, errors.New("it is a saved plan in Terraform's binary format")
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return nil, errors.New("it is compressed with gzip")
	case bytes.HasPrefix(start, []byte("[command]")):
		return nil, errWrapped
	case start[0] != '{':
		return nil, errors.New("it is not a JSON object: it does not start with {")
	}
	if err := json.Unmarshal(text, wire, decodeOptions); err != nil {
		return nil, explain(text, err)
	}
	return &document{text: text}, nil
}

func explain(text []byte, err error) error {
	position := func(offset int64) string {
		before := text[:min(int(offset), len(text))]
		return fmt.Sprintf("line %d, column %d", 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n'))
	}
	if errors.Is(err, errTooDeep) {
		return errTooDeep
	}
	if bytes.Contains(text, []byte("\n::debug::")) {
		return errWrapped
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("it is truncated: the JSON breaks off at %s", position(int64(len(text))))
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("it is not valid JSON at %s: %w", position(e.ByteOffset), e.Err)
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("it is not in Terraform's format at %s (%s)", position(e.ByteOffset), e.JSONPointer)
	}
	return err
}

// decodeFile reads a plan or a state, and names any other file of Terraform's.
func decodeFile(data []byte) (*document, *wireFile, error) {
	w := new(wireFile)
	doc, err := decode(data, w)
	switch {
	case w.Level.present(): // read before its second line fails as JSON
		err = errors.New("it is the event stream of a command run with -json, such as `terraform plan -json`")
	case err != nil:
	case w.Encrypted.present():
		err = errors.New("it is encrypted by OpenTofu")
	case w.Lineage.present():
		err = errors.New("it is a raw state file")
	case w.Valid.present():
		err = errors.New("it is the output of `terraform validate -json`")
	case w.Schemas.present():
		err = errors.New("it is the output of `terraform providers schema -json`")
	case w.FormatVersion == "":
		err = errors.New("it has no format_version")
	case !strings.HasPrefix(w.FormatVersion, "0.") && !strings.HasPrefix(w.FormatVersion, "1."):
		err = fmt.Errorf("its format_version is %.20q, and only versions before 2.0 are understood", w.FormatVersion)
	}
	return doc, w, err
}

func (w *wireFile) isPlan() bool { return w.PlannedValues.present() || w.ResourceChanges != nil }
