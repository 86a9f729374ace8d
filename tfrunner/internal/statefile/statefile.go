// Package statefile reads and edits the little that tfrunner needs of a raw state file.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

const managed = "managed"

// Empty returns a valid state with nothing in it.
func Empty(lineage string) []byte {
	return fmt.Appendf(nil, `{"version":4,"terraform_version":"1.5.0","serial":0,"lineage":%q,"outputs":{},"resources":[]}`, lineage)
}

// A State is a parsed state file.
type State struct {
	Version   int
	Serial    uint64
	Lineage   string
	Outputs   map[string]Output
	Resources []resource
}

// An Output is a root module's output, in the form that `terraform output -json` prints too.
type Output struct {
	Value     json.RawMessage `json:"value"`
	Type      json.RawMessage `json:"type,omitempty"`
	Sensitive bool            `json:"sensitive"`
}

type resource struct {
	Module, Mode, Type, Name, Provider string
	Instances                          []instance
}

type instance struct {
	Key          json.RawMessage `json:"index_key"`
	Status       string
	Provider     string // OpenTofu's, for a provider with for_each
	Attributes   map[string]json.RawMessage
	Sensitive    [][]step `json:"sensitive_attributes"`
	Dependencies []string
}

// An Object is an instance of a managed resource.
type Object struct {
	Address, ID    string
	Type, Provider string
	ProviderBlock  string // with its module and alias, as the state has it
	Tainted        bool
	Dependencies   []string // the addresses of blocks

	attributes map[string]json.RawMessage
}

// Attributes returns the object's attributes as JSON.
func (o Object) Attributes() []byte {
	data, _ := json.Marshal(o.attributes) // each value was read as valid JSON
	return data
}

// Parse reads a state. Unlike Terraform, it does not take no bytes for an empty one.
func Parse(data []byte) (State, error) {
	var s State
	if err := json.Unmarshal(data, &s); err != nil {
		return State{}, err
	}
	if s.Version != 4 || s.Resources == nil {
		return State{}, errors.New("it is not a version 4 state")
	}
	return s, nil
}

// Read parses the state in a file.
func Read(path string) (state State, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		state, err = Parse(data)
	}
	if err != nil {
		return state, fmt.Errorf("the state in %s is torn or unreadable: %w", path, err)
	}
	return state, nil
}

// Objects returns the instances of the managed resources.
func (s State) Objects() []Object {
	var objects []Object
	for _, r := range s.Resources {
		for _, in := range r.Instances {
			if r.Mode == managed {
				objects = append(objects, r.object(in))
			}
		}
	}
	return objects
}

// Types returns the types of the resources and data sources. One may come several times.
func (s State) Types() (types []string) {
	for _, r := range s.Resources {
		types = append(types, r.Type)
	}
	return types
}

// Providers returns the addresses of their providers. One may come several times.
func (s State) Providers() (addresses []string) {
	for _, r := range s.Resources {
		if len(r.Instances) > 0 {
			addresses = append(addresses, r.provider(r.Instances[0]))
		}
	}
	return addresses
}

func (r resource) provider(in instance) string {
	_, rest, _ := strings.Cut(r.Provider+in.Provider, `provider["`)
	address, _, _ := strings.Cut(rest, `"`)
	return address
}

func (r resource) object(in instance) Object {
	o := Object{
		Address: strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".") + in.index(),
		Type:    r.Type, Provider: r.provider(in), ProviderBlock: r.Provider + in.Provider,
		Tainted: in.Status == "tainted", Dependencies: in.Dependencies, attributes: in.Attributes,
	}
	_ = json.Unmarshal(in.Attributes["id"], &o.ID) // not every type has a string for an id
	return o
}

func (in instance) index() string {
	var name string
	switch {
	case in.Key == nil:
		return ""
	case json.Unmarshal(in.Key, &name) == nil:
		return "[" + string(hclwrite.TokensForValue(cty.StringVal(name)).Bytes()) + "]"
	}
	return "[" + string(in.Key) + "]"
}

var instanceKey = regexp.MustCompile(`\[(\d+|"(\\.|[^"\\])*")\]`)

// Block returns the address of the block that an instance belongs to, as [Object.Dependencies] has it.
func Block(address string) string { return instanceKey.ReplaceAllString(address, "") }
