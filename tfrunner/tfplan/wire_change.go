package tfplan

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// Changes are most of a plan, so they are decoded without reflection.

type wireResourceChange struct {
	Address, PreviousAddress, Provider, Deposed, Reason span
	Change                                              wireChange
}

// UnmarshalJSONFrom records where the members lie.
func (w *wireResourceChange) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return readObject(dec, func(name []byte) error {
		switch string(name) {
		case "address":
			return w.Address.UnmarshalJSONFrom(dec)
		case "previous_address":
			return w.PreviousAddress.UnmarshalJSONFrom(dec)
		case "provider_name":
			return w.Provider.UnmarshalJSONFrom(dec)
		case "deposed":
			return w.Deposed.UnmarshalJSONFrom(dec)
		case "action_reason":
			return w.Reason.UnmarshalJSONFrom(dec)
		case "change":
			return w.Change.UnmarshalJSONFrom(dec)
		}
		_, err := dec.ReadValue()
		return err
	})
}

type wireChange struct {
	Actions, ReplacePaths, Importing    span
	Before, BeforeSensitive             span
	After, AfterSensitive, AfterUnknown span
}

// UnmarshalJSONFrom records where the members lie.
func (w *wireChange) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return readObject(dec, func(name []byte) error {
		at := new(span)
		switch string(name) {
		case "actions":
			at = &w.Actions
		case "replace_paths":
			at = &w.ReplacePaths
		case "importing":
			at = &w.Importing
		case "before":
			at = &w.Before
		case "before_sensitive":
			at = &w.BeforeSensitive
		case "after":
			at = &w.After
		case "after_sensitive":
			at = &w.AfterSensitive
		case "after_unknown":
			at = &w.AfterUnknown
		}
		return at.UnmarshalJSONFrom(dec)
	})
}

// readObject calls readValue with the name of each member, when its value is next.
func readObject(dec *jsontext.Decoder, readValue func(name []byte) error) error {
	token, err := dec.ReadToken()
	if err == nil && token.Kind() != '{' {
		return errors.New("not an object")
	}
	for err == nil && dec.PeekKind() != '}' {
		var name jsontext.Value
		if name, err = dec.ReadValue(); err == nil {
			err = readValue(name[1 : len(name)-1])
		}
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}
