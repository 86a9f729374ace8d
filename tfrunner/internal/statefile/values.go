package statefile

import "encoding/json"

// Values returns the attributes of each resource and data source, by address.
func (s State) Values() map[string]map[string]json.RawMessage {
	values := map[string]map[string]json.RawMessage{}
	for _, r := range s.Resources {
		if r.Mode != managed {
			r.Type = r.Mode + "." + r.Type
		}
		for _, in := range r.Instances {
			attributes := map[string]json.RawMessage{}
			for name, text := range in.Attributes {
				var dynamic map[string]json.RawMessage // an attribute that may be of any type is stored with its type
				if json.Unmarshal(text, &dynamic) == nil && len(dynamic) == 2 && dynamic["type"] != nil && dynamic["value"] != nil {
					text = dynamic["value"]
				}
				attributes[name] = text
			}
			values[r.object(in).Address] = attributes
		}
	}
	return values
}
