// Package wire reads and writes the messages of Terraform's plugin protocols 5 and 6 without
// decoding them. What it is not asked about passes through untouched, so providers and
// Terraform may be newer than this package. The field numbers are those of tfplugin6.proto.
package wire

import (
	"iter"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Message is an encoded protocol buffer, or the content of a string or bytes field.
type Message []byte

// A Field is one occurrence of a field in a message.
type Field struct {
	Number protowire.Number
	Value  Message // of a message, string or bytes
	Int    uint64  // of an integer, enumeration or bool
	Raw    Message // the whole field, with its tag
}

// Fields yields the fields of m in order, as far as it is well formed.
func (m Message) Fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for rest := m; len(rest) > 0; {
			number, typ, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			f := Field{Number: number, Raw: rest[:size]}
			_, _, tagSize := protowire.ConsumeTag(rest)
			switch typ {
			case protowire.BytesType:
				f.Value, _ = protowire.ConsumeBytes(f.Raw[tagSize:])
			case protowire.VarintType:
				f.Int, _ = protowire.ConsumeVarint(f.Raw[tagSize:])
			}
			if !yield(f) {
				return
			}
			rest = rest[size:]
		}
	}
}

// All yields each value of a repeated field, or each entry of a map.
func (m Message) All(number protowire.Number) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for f := range m.Fields() {
			if f.Number == number && !yield(f.Value) {
				return
			}
		}
	}
}

func (m Message) last(number protowire.Number) (last Field) {
	for f := range m.Fields() {
		if f.Number == number {
			last = f
		}
	}
	return last
}

// Get returns a message or bytes field, or nil.
func (m Message) Get(number protowire.Number) Message { return m.last(number).Value }

// Text returns a string field, or "".
func (m Message) Text(number protowire.Number) string { return string(m.Get(number)) }

// Int returns an integer or enumeration field, or 0.
func (m Message) Int(number protowire.Number) uint64 { return m.last(number).Int }

// Bool returns a bool field.
func (m Message) Bool(number protowire.Number) bool { return m.Int(number) != 0 }

// With returns a copy of m with a message, string or bytes field added.
func (m Message) With(number protowire.Number, value []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(m[:len(m):len(m)], number, protowire.BytesType), value)
}

// WithAny is [Message.With], except that it adds no empty value.
func (m Message) WithAny(number protowire.Number, value []byte) Message {
	if len(value) == 0 {
		return m
	}
	return m.With(number, value)
}

// WithInt returns a copy of m with an integer, enumeration or bool field added.
func (m Message) WithInt(number protowire.Number, value uint64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m[:len(m):len(m)], number, protowire.VarintType), value)
}

// Filter returns a message of the fields that keep accepts.
func (m Message) Filter(keep func(Field) bool) (kept Message) {
	for f := range m.Fields() {
		if keep(f) {
			kept = append(kept, f.Raw...)
		}
	}
	return kept
}

// Without returns m without the given fields.
func (m Message) Without(numbers ...protowire.Number) Message {
	return m.Filter(func(f Field) bool { return !slices.Contains(numbers, f.Number) })
}

// Edit returns a copy of m in which each value of one message field has been through edit.
func (m Message) Edit(number protowire.Number, edit func(Message) Message) (edited Message) {
	for f := range m.Fields() {
		if f.Number == number {
			f.Raw = Message{}.With(number, edit(f.Value))
		}
		edited = append(edited, f.Raw...)
	}
	return edited
}

// Codec makes gRPC send and receive a *Message as it is.
type Codec struct{}

// Name is that of the usual codec, which the other end uses.
func (Codec) Name() string { return "proto" }

// Marshal returns the bytes of a *Message.
func (Codec) Marshal(v any) ([]byte, error) { return *v.(*Message), nil }

// Unmarshal points a *Message at data.
func (Codec) Unmarshal(data []byte, v any) error {
	*v.(*Message) = data
	return nil
}
