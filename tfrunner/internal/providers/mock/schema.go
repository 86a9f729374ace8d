package mock

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// Fields of the messages that make up a schema.
const (
	schemaBlock = 2

	blockAttributes = 2
	blockBlocks     = 3

	attributeName       = 1
	attributeType       = 2
	attributeRequired   = 4
	attributeOptional   = 5
	attributeComputed   = 6
	attributeNestedType = 10 // protocol 6 only

	objectAttributes = 1

	nestedBlock    = 2
	nestedMode     = 3 // also of an attribute's nested type
	nestedMinItems = 4
	nestedMaxItems = 5

	dynamicMsgpack = 1
)

var attributeWriteOnly = map[wire.Protocol]protowire.Number{5: 10, 6: 11}

// A nesting tells how many objects an attribute or a block holds.
type nesting uint64

const (
	nestOne nesting = 1 + iota
	nestList
	nestSet
	nestMap
	nestGroup // one, which is never null
)

// An object is the schema of a resource, a block or a nested attribute.
type object struct {
	fields map[string]*field
	typ    cty.Type
}

// A field is an attribute or a type of nested block.
type field struct {
	typ                                     cty.Type
	required, optional, computed, writeOnly bool

	isBlock bool
	nested  *object // nil for a plain attribute
	nesting nesting
}

func decodeBlock(protocol wire.Protocol, block wire.Message) (*object, error) {
	return decodeObject(protocol, block, blockAttributes, blockBlocks)
}

func decodeObject(protocol wire.Protocol, m wire.Message, attributes, blocks protowire.Number) (*object, error) {
	o := &object{fields: map[string]*field{}}
	types := map[string]cty.Type{}
	for part := range m.Fields() {
		var decode func(wire.Protocol, wire.Message) (*field, error)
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
		o.fields[name], types[name] = f, f.typ
	}
	o.typ = cty.Object(types)
	return o, nil
}

func decodeAttribute(protocol wire.Protocol, m wire.Message) (f *field, err error) {
	f = &field{
		required:  m.Bool(attributeRequired),
		optional:  m.Bool(attributeOptional),
		computed:  m.Bool(attributeComputed),
		writeOnly: m.Bool(attributeWriteOnly[protocol]),
	}
	nested := m.Get(attributeNestedType)
	if nested == nil {
		f.typ, err = ctyjson.UnmarshalType(m.Get(attributeType))
		return f, err
	}
	if f.nested, err = decodeObject(protocol, nested, objectAttributes, 0); err != nil {
		return nil, err
	}
	f.nest(nesting(nested.Int(nestedMode)))
	return f, nil
}

func decodeNestedBlock(protocol wire.Protocol, m wire.Message) (f *field, err error) {
	f = &field{isBlock: true, required: m.Int(nestedMinItems) > 0}
	if f.nested, err = decodeBlock(protocol, m.Get(nestedBlock)); err != nil {
		return nil, err
	}
	f.nest(nesting(m.Int(nestedMode)))
	if (f.nesting == nestList || f.nesting == nestMap) && f.nested.typ.HasDynamicTypes() {
		f.typ = cty.DynamicPseudoType // a tuple or an object, since the blocks' types may differ
	}
	return f, nil
}

func (f *field) nest(n nesting) {
	f.nesting, f.typ = n, f.nested.typ
	switch n {
	case nestList:
		f.typ = cty.List(f.typ)
	case nestSet:
		f.typ = cty.Set(f.typ)
	case nestMap:
		f.typ = cty.Map(f.typ)
	}
}

func (f *field) single() bool { return f.nesting == nestOne || f.nesting == nestGroup }

// absent returns the field's value in a configuration that leaves it out.
func (f *field) absent() cty.Value {
	switch {
	case !f.isBlock || f.nesting == nestOne:
		return cty.NullVal(f.typ)
	case f.nesting == nestGroup:
		return f.nested.empty()
	case f.typ != cty.DynamicPseudoType:
		return collect(f.typ, nil, nil)
	case f.nesting == nestList:
		return cty.EmptyTupleVal
	default:
		return cty.EmptyObjectVal
	}
}

// empty returns the value of a block with nothing in it.
func (o *object) empty() cty.Value {
	return o.build(func(_ string, f *field) cty.Value { return f.absent() })
}

// build returns an object with the value that each field is given.
func (o *object) build(value func(name string, f *field) cty.Value) cty.Value {
	values := make(map[string]cty.Value, len(o.fields))
	for name, f := range o.fields {
		values[name] = value(name, f)
	}
	return cty.ObjectVal(values)
}

// decode reads a DynamicValue.
func (o *object) decode(m wire.Message) (cty.Value, error) {
	return msgpack.Unmarshal(m.Get(dynamicMsgpack), o.typ)
}

// encode makes a DynamicValue.
func (o *object) encode(v cty.Value) (wire.Message, error) {
	data, err := msgpack.Marshal(v, o.typ)
	return wire.Message{}.With(dynamicMsgpack, data), err
}

// relax makes all optional that a provider's own schema requires, such as its credentials.
func relax(schema wire.Message) wire.Message {
	return schema.Edit(schemaBlock, func(block wire.Message) wire.Message {
		return block.Edit(blockAttributes, func(attribute wire.Message) wire.Message {
			if !attribute.Bool(attributeRequired) {
				return attribute
			}
			return attribute.WithInt(attributeRequired, 0).WithInt(attributeOptional, 1) // the last value counts
		}).Edit(blockBlocks, func(nested wire.Message) wire.Message {
			if nesting(nested.Int(nestedMode)) == nestOne {
				nested = nested.WithInt(nestedMaxItems, 0) // Terraform wants the two limits to be equal
			}
			return nested.WithInt(nestedMinItems, 0)
		})
	})
}
