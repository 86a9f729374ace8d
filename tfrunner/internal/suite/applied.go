package suite

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// This file makes the plan of a run that applies, of which the engine shows only the state afterward.

type stateJSON struct {
	Values struct {
		Outputs map[string]struct {
			Sensitive bool
			Value     json.RawMessage
		}
		Root moduleJSON `json:"root_module"`
	}
}

type moduleJSON struct {
	Resources []resourceJSON `json:"resources"`
	Children  []moduleJSON   `json:"child_modules,omitempty"`
}

type resourceJSON struct {
	Address   string                     `json:"address"`
	Mode      string                     `json:"mode"`
	Provider  string                     `json:"provider_name"`
	Values    map[string]json.RawMessage `json:"values"`
	Sensitive json.RawMessage            `json:"sensitive_values,omitempty"`
}

type changeJSON struct {
	Actions         []string        `json:"actions"`
	Before          json.RawMessage `json:"before"`
	After           json.RawMessage `json:"after"`
	BeforeSensitive json.RawMessage `json:"before_sensitive,omitempty"`
	AfterSensitive  json.RawMessage `json:"after_sensitive,omitempty"`
}

// A side is an object or an output in one state. It is the zero value if that has none.
type side struct{ value, sensitive, id json.RawMessage }

// planBetween returns the JSON of a plan that leads from one state to another. The first may be nil.
func planBetween(before, after []byte) ([]byte, error) {
	var objects, outputs [2]map[string]side
	var data moduleJSON
	providers := map[string]string{}
	for i, text := range [][]byte{before, after} {
		var state stateJSON
		if err := json.Unmarshal(text, &state); text != nil && err != nil {
			return nil, err
		}
		objects[i], outputs[i], data.Resources = map[string]side{}, map[string]side{}, nil
		for _, r := range state.Values.Root.all() {
			if r.Mode != "managed" {
				data.Resources = append(data.Resources, r)
				continue
			}
			objects[i][r.Address], providers[r.Address] = side{encode(r.Values), r.Sensitive, r.Values["id"]}, r.Provider
		}
		for name, output := range state.Values.Outputs {
			outputs[i][name] = side{value: encode(output.Value), sensitive: encode(output.Sensitive)}
		}
	}

	changes, outputChanges := []map[string]any{}, map[string]changeJSON{}
	for _, address := range slices.Sorted(maps.Keys(providers)) {
		changes = append(changes, map[string]any{"address": address, "provider_name": providers[address], "change": change(objects[0][address], objects[1][address])})
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(outputs[0])), maps.Keys(outputs[1])) {
		outputChanges[name] = change(outputs[0][name], outputs[1][name])
	}
	return json.Marshal(map[string]any{
		"format_version": "1.0", "planned_values": struct{}{}, "resource_changes": changes, "output_changes": outputChanges,
		"prior_state": map[string]any{"values": map[string]any{"root_module": data}},
	})
}

func (m moduleJSON) all() []resourceJSON {
	resources := m.Resources
	for _, child := range m.Children {
		resources = slices.Concat(resources, child.all())
	}
	return resources
}

func change(before, after side) changeJSON {
	c := changeJSON{[]string{"update"}, before.value, after.value, before.sensitive, after.sensitive}
	switch {
	case before.value == nil:
		c.Actions = []string{"create"}
	case after.value == nil:
		c.Actions = []string{"delete"}
	case bytes.Equal(before.value, after.value):
		c.Actions = []string{"no-op"}
	case !bytes.Equal(before.id, after.id):
		c.Actions = []string{"delete", "create"}
	}
	return c
}

func encode[T bool | json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	text, _ := json.Marshal(value) // it was read from JSON
	return text
}
