package tfplan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"

	"golang.org/x/text/unicode/norm"
)

// Reasons why a [Value] has nothing to decode.
var (
	ErrAbsent  = errors.New("value is absent")
	ErrUnknown = errors.New("value is not known until apply")
	ErrNull    = errors.New("value is null")
)

// Kind is what a [Value] holds.
type Kind uint8

// The kinds of value. Lists, sets and tuples are all List; maps and objects
// are Object.
const (
	Absent Kind = iota
	Null
	Unknown
	Bool
	Number
	String
	List
	Object
)

// String returns the kind's name in lower case.
func (k Kind) String() string {
	return [...]string{"absent", "null", "unknown", "bool", "number", "string", "list", "object"}[k]
}

// Value is a resource's attributes, an output, or any part of one. The zero
// Value is absent. Values are immutable.
//
// Printing or marshalling a Value masks secrets. [As] gives it in clear.
type Value struct {
	doc                      *document
	data, unknown, sensitive span
	err                      error // why it is absent, if that can be said
}

// ValueOf returns x as encoding/json would write it, for comparing with the
// values of a plan. A Value is returned as it is.
func ValueOf(x any) (Value, error) {
	if v, ok := x.(Value); ok {
		return v, nil
	}
	text, err := json.Marshal(x)
	if err != nil {
		return Value{}, err
	}
	if tooDeep(text) {
		return Value{}, errTooDeep
	}
	return new(document).compose(text, nil, nil), nil
}

// compose makes a value from its JSON and that of its two masks, in a new
// document that has the secrets of d.
func (d *document) compose(data, unknown, sensitive []byte) Value {
	doc := *d
	doc.madeUp = d.madeUp.forCopy()
	doc.text = make([]byte, 0, len(data)+len(unknown)+len(sensitive))
	add := func(text []byte) span {
		if len(text) == 0 {
			return span{}
		}
		doc.text = append(doc.text, text...)
		return span{int32(len(doc.text) - len(text)), int32(len(doc.text))}
	}
	return Value{doc: &doc, data: add(data), unknown: add(unknown), sensitive: add(sensitive)}
}

// Kind returns what v holds. A list or object may have unknown parts; see
// [Value.IsKnown].
func (v Value) Kind() Kind {
	if v.doc.covers(v.unknown) {
		return Unknown
	}
	switch v.doc.first(v.data) {
	case 0:
		return Absent
	case 'n':
		return Null
	case 't', 'f':
		return Bool
	case '"':
		return String
	case '[':
		return List
	case '{':
		return Object
	default:
		return Number
	}
}

// IsKnown reports whether v is there and no part of it waits for apply. Null
// is known.
func (v Value) IsKnown() bool { return v.Kind() != Absent && !v.doc.touches(v.unknown) }

// IsSensitive reports whether Terraform marks v, or a value that holds it, as
// sensitive. A copy of a secret that lost its mark is masked in print, but is
// not sensitive.
func (v Value) IsSensitive() bool { return v.doc.covers(v.sensitive) }

// Err returns nil if v is known. Otherwise it returns [ErrUnknown], an error
// that wraps [ErrAbsent] and says what is missing, or the fault in the path
// given to [Value.At]. If a mock made up any of v, the error wraps [ErrMocked].
func (v Value) Err() error {
	switch {
	case v.err != nil:
		return v.err
	case v.Kind() == Absent:
		return ErrAbsent
	case !v.IsKnown():
		return ErrUnknown
	default:
		return v.madeUpErr()
	}
}

// Equal reports whether v and w are both known and the same. Numbers are
// compared exactly, and marks are ignored.
func (v Value) Equal(w Value) bool { return v.IsKnown() && w.IsKnown() && equal(v, w) }

func equal(v, w Value) bool {
	kind := v.Kind()
	if kind != w.Kind() {
		return false
	}
	if bytes.Equal(v.raw(), w.raw()) {
		return true
	}
	switch kind {
	case Number:
		return sameNumber(v.raw(), w.raw())
	case String:
		return norm.NFC.String(v.text()) == norm.NFC.String(w.text()) // as Terraform stores them
	case List:
		return slices.EqualFunc(v.Elements(), w.Elements(), equal)
	case Object:
		return slices.EqualFunc(v.fields(), w.fields(), func(a, b field) bool {
			return a.name == b.name && equal(a.value, b.value)
		})
	default:
		return false
	}
}

// sameNumber compares two spellings at the precision that Terraform computes in.
func sameNumber(a, b []byte) bool {
	const precision, longest = 512, 1000
	if len(a) > longest || len(b) > longest {
		return false
	}
	x, _, errA := big.ParseFloat(string(a), 10, precision, big.ToNearestEven)
	y, _, errB := big.ParseFloat(string(b), 10, precision, big.ToNearestEven)
	return errA == nil && errB == nil && x.Cmp(y) == 0
}

func (v Value) raw() []byte { return v.doc.bytes(v.data) }

func (v Value) text() string { return v.doc.string(v.data) }

// As decodes v into a T by the rules of encoding/json, with secrets in clear.
// A number decoded into an interface is a [json.Number], so it stays exact.
//
// It fails with [ErrAbsent], with [ErrUnknown] if any part of v is unknown,
// with [ErrMocked] if any part is made up, and with [ErrNull] if v is null and a T cannot be nil.
func As[T any](v Value) (T, error) {
	var result, zero T
	if err := v.Err(); err != nil {
		return zero, err
	}
	if v.storeDirectly(&result) {
		return result, nil
	}
	typ := reflect.TypeFor[T]()
	nilable := []reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface}
	if v.Kind() == Null && !slices.Contains(nilable, typ.Kind()) {
		return zero, ErrNull
	}
	dec := json.NewDecoder(bytes.NewReader(v.raw()))
	dec.UseNumber()
	if err := dec.Decode(&result); err != nil {
		if v.IsMasked() { // the cause may quote it
			return zero, fmt.Errorf("cannot decode a sensitive %s as %s", v.Kind(), typ)
		}
		return zero, fmt.Errorf("cannot decode the %s as %s: %w", v.Kind(), typ, err)
	}
	return result, nil
}

// storeDirectly stores v in target, if that needs no decoder. A rule may read millions of values.
func (v Value) storeDirectly(target any) bool {
	switch target := target.(type) {
	case *Value:
		*target = v
		return true
	case *json.RawMessage:
		*target = bytes.Clone(v.raw())
		return true
	case *string:
		*target = v.text()
		return v.Kind() == String
	case *bool:
		*target = v.doc.first(v.data) == 't'
		return v.Kind() == Bool
	}
	return false
}
