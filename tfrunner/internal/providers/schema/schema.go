// Package schema decodes a provider's schema, and the values that travel under it.
package schema

import (
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// Fields of the messages that make up a schema.
const (
	schemaVersion = 1
	schemaBlock   = 2

	blockAttributes = 2
	blockBlocks     = 3

	attributeName       = 1
	attributeType       = 2
	attributeRequired   = 4
	attributeOptional   = 5
	attributeComputed   = 6
	attributeSensitive  = 7
	attributeNestedType = 10 // protocol 6 only

	objectAttributes = 1

	nestedBlock    = 2
	nestedMode     = 3 // also of an attribute's nested type
	nestedMinItems = 4
	nestedMaxItems = 5

	dynamicMsgpack = 1
)

var attributeWriteOnly = map[wire.Protocol]protowire.Number{5: 10, 6: 11}

// A Nesting tells how many objects an attribute or a block holds.
type Nesting uint64

// The kinds of nesting.
const (
	NestOne Nesting = 1 + iota
	NestList
	NestSet
	NestMap
	NestGroup // one, which is never null
)

// An Object is the schema of a resource, a block or a nested attribute.
type Object struct {
	Fields  map[string]*Field
	Type    cty.Type
	Version uint64            // of a resource's schema
	Digest  [sha256.Size]byte // likewise
}

// A Field is an attribute or a type of nested block.
type Field struct {
	Type                                               cty.Type
	Required, Optional, Computed, Sensitive, WriteOnly bool

	IsBlock  bool
	Nested   *Object // nil for a plain attribute
	Nesting  Nesting
	MaxItems uint64 // of blocks; 0 for no limit
}

func decodeBlock(protocol wire.Protocol, block wire.Message) (*Object, error) {
	return decodeObject(protocol, block, blockAttributes, blockBlocks)
}

func decodeObject(protocol wire.Protocol, m wire.Message, attributes, blocks protowire.Number) (*Object, error) {
	o := &Object{Fields: map[string]*Field{}}
	types := map[string]cty.Type{}
	for part := range m.Fields() {
		var decode func(wire.Protocol, wire.Message) (*Field, error)
		switch part.Number {
		case attributes:
			decode = decodeAttribute
		case blocks:
			decode = decodeNestedBlock
		default:
			continue
		}
		name := part.Value.Text(attributeName) // the same field names a block
		f, err := decode(protocol, part.Value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		o.Fields[name], types[name] = f, f.Type
	}
	o.Type = cty.Object(types)
	return o, nil
}

func decodeAttribute(protocol wire.Protocol, m wire.Message) (f *Field, err error) {
	f = &Field{
		Required:  m.Bool(attributeRequired),
		Optional:  m.Bool(attributeOptional),
		Sensitive: m.Bool(attributeSensitive),
		Computed:  m.Bool(attributeComputed),
		WriteOnly: m.Bool(attributeWriteOnly[protocol]),
	}
	nested := m.Get(attributeNestedType)
	if nested == nil {
		f.Type, err = ctyjson.UnmarshalType(m.Get(attributeType))
		return f, err
	}
	if f.Nested, err = decodeObject(protocol, nested, objectAttributes, 0); err != nil {
		return nil, err
	}
	f.nest(Nesting(nested.Int(nestedMode)))
	return f, nil
}

func decodeNestedBlock(protocol wire.Protocol, m wire.Message) (f *Field, err error) {
	f = &Field{IsBlock: true, Required: m.Int(nestedMinItems) > 0, MaxItems: m.Int(nestedMaxItems)}
	if f.Nested, err = decodeBlock(protocol, m.Get(nestedBlock)); err != nil {
		return nil, err
	}
	f.nest(Nesting(m.Int(nestedMode)))
	if (f.Nesting == NestList || f.Nesting == NestMap) && f.Nested.Type.HasDynamicTypes() {
		f.Type = cty.DynamicPseudoType // a tuple or an object, since the blocks' types may differ
	}
	return f, nil
}

func (f *Field) nest(n Nesting) {
	f.Nesting, f.Type = n, f.Nested.Type
	switch n {
	case NestList:
		f.Type = cty.List(f.Type)
	case NestSet:
		f.Type = cty.Set(f.Type)
	case NestMap:
		f.Type = cty.Map(f.Type)
	}
}

// Single reports whether the field holds one nested object, rather than a collection or none.
func (f *Field) Single() bool { return f.Nesting == NestOne || f.Nesting == NestGroup }

// Absent returns the field's value in a configuration that leaves it out.
func (f *Field) Absent() cty.Value {
	switch {
	case !f.IsBlock || f.Nesting == NestOne:
		return cty.NullVal(f.Type)
	case f.Nesting == NestGroup:
		return f.Nested.Empty()
	case f.Type != cty.DynamicPseudoType:
		return Collect(f.Type, nil, nil)
	case f.Nesting == NestList:
		return cty.EmptyTupleVal
	default:
		return cty.EmptyObjectVal
	}
}

// Empty returns the value of a block with nothing in it.
func (o *Object) Empty() cty.Value {
	return o.Build(func(_ string, f *Field) cty.Value { return f.Absent() })
}

// Build returns an object with the value that each field is given.
func (o *Object) Build(value func(name string, f *Field) cty.Value) cty.Value {
	values := make(map[string]cty.Value, len(o.Fields))
	for name, f := range o.Fields {
		values[name] = value(name, f)
	}
	return cty.ObjectVal(values)
}

// Decode reads a DynamicValue.
func (o *Object) Decode(m wire.Message) (cty.Value, error) {
	return msgpack.Unmarshal(m.Get(dynamicMsgpack), o.Type)
}

// Encode makes a DynamicValue.
func (o *Object) Encode(v cty.Value) (wire.Message, error) {
	data, err := msgpack.Marshal(v, o.Type)
	return wire.Message{}.With(dynamicMsgpack, data), err
}

// Relax makes all optional that a provider's own schema requires, such as its credentials.
func Relax(schema wire.Message) wire.Message {
	return schema.Edit(schemaBlock, func(block wire.Message) wire.Message {
		return block.Edit(blockAttributes, func(attribute wire.Message) wire.Message {
			if !attribute.Bool(attributeRequired) {
				return attribute
			}
			return attribute.WithInt(attributeRequired, 0).WithInt(attributeOptional, 1) // the last value counts
		}).Edit(blockBlocks, func(nested wire.Message) wire.Message {
			if Nesting(nested.Int(nestedMode)) == NestOne {
				nested = nested.WithInt(nestedMaxItems, 0) // Terraform wants the two limits to be equal
			}
			return nested.WithInt(nestedMinItems, 0)
		})
	})
}

// AddString adds an optional string to a schema's block.
func AddString(schema wire.Message, name string) wire.Message {
	attribute := wire.Message{}.With(attributeName, []byte(name)).With(attributeType, []byte(`"string"`)).WithInt(attributeOptional, 1)
	return schema.Without(schemaBlock).With(schemaBlock, schema.Get(schemaBlock).With(blockAttributes, attribute))
}

// WithString returns what o becomes through [AddString].
func (o *Object) WithString(name string) *Object {
	fields, types := maps.Clone(o.Fields), maps.Clone(o.Type.AttributeTypes())
	fields[name], types[name] = &Field{Type: cty.String, Optional: true}, cty.String
	return &Object{Fields: fields, Type: cty.Object(types)}
}
