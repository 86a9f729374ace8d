package statefile

import (
	"encoding/json"
	"strconv"
)

// A step is part of the path to a sensitive attribute: a name, or an index wrapped in an object.
type step struct{ Value json.RawMessage }

// Secrets returns the strings in the sensitive outputs and attributes.
func (s State) Secrets() []string { return s.SecretsExcept(func(string, string) bool { return false }) }

// SecretsExcept is Secrets without those in the attributes that a test accepts, given the address of the object.
func (s State) SecretsExcept(except func(address, attribute string) bool) []string {
	var secrets []string
	for _, output := range s.Outputs {
		if output.Sensitive {
			secrets = appendStrings(secrets, decode(output.Value))
		}
	}
	for _, r := range s.Resources {
		for _, in := range r.Instances {
			secrets = in.appendSecrets(secrets, func(attribute string) bool { return except(r.object(in).Address, attribute) })
		}
	}
	return secrets
}

func (in instance) appendSecrets(secrets []string, except func(attribute string) bool) []string {
	decoded := map[string]any{}
	for _, path := range in.Sensitive {
		if len(path) == 0 || except(path[0].key()) {
			continue
		}
		name := path[0].key()
		if decoded[name] == nil {
			decoded[name] = decode(in.Attributes[name])
		}
		secrets = appendStrings(secrets, follow(decoded[name], path[1:]))
	}
	return secrets
}

func (s step) key() string {
	key := decode(s.Value)
	if index, ok := key.(map[string]any); ok {
		key = index["value"]
	}
	if n, ok := key.(float64); ok {
		return strconv.Itoa(int(n))
	}
	name, _ := key.(string)
	return name
}

// follow returns the value at path, or nil.
func follow(value any, path []step) any {
	for _, s := range path {
		switch v := value.(type) {
		case map[string]any:
			inner, found := v[s.key()]
			if _, typed := v["type"]; typed && !found { // a value of dynamic type is stored beside its type
				return follow(v["value"], path)
			}
			value = inner
		case []any:
			i, err := strconv.Atoi(s.key())
			if err != nil || i < 0 || i >= len(v) {
				return nil
			}
			value = v[i]
		}
		path = path[1:]
	}
	return value
}

func appendStrings(all []string, value any) []string {
	switch v := value.(type) {
	case string:
		all = append(all, v)
	case []any:
		for _, element := range v {
			all = appendStrings(all, element)
		}
	case map[string]any:
		if _, typed := v["type"]; typed && len(v) == 2 && v["value"] != nil {
			return appendStrings(all, v["value"])
		}
		for _, member := range v {
			all = appendStrings(all, member)
		}
	}
	return all
}

func decode(data json.RawMessage) (value any) {
	_ = json.Unmarshal(data, &value) // it is valid or absent
	return value
}
