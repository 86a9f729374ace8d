// Package statefile reads the little that tfrunner needs from a raw state file.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Empty returns a valid state with nothing in it.
func Empty(lineage string) []byte {
	return fmt.Appendf(nil, `{"version":4,"terraform_version":"1.5.0","serial":0,"lineage":%q,"outputs":{},"resources":[]}`, lineage)
}

// A State is a parsed state file.
type State struct {
	Version   int
	Lineage   string
	Outputs   map[string]Output
	Resources []resource
}

// An Output is a root module's output, in the form that `terraform output -json` prints too.
type Output struct {
	Value     json.RawMessage `json:"value"`
	Sensitive bool            `json:"sensitive"`
}

type resource struct {
	Module, Mode, Type, Name string
	Instances                []instance
}

type instance struct {
	Key        json.RawMessage `json:"index_key"`
	Status     string
	Attributes map[string]json.RawMessage
	Sensitive  [][]step `json:"sensitive_attributes"`
}

// An Object is an instance of a managed resource.
type Object struct {
	Address string `json:"address"`
	ID      string `json:"id,omitempty"`
	Tainted bool   `json:"-"`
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

// Objects returns the instances of the managed resources.
func (s State) Objects() []Object {
	var objects []Object
	for _, r := range s.Resources {
		if r.Mode != "managed" {
			continue
		}
		block := strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
		for _, in := range r.Instances {
			o := Object{Address: block + in.index(), Tainted: in.Status == "tainted"}
			_ = json.Unmarshal(in.Attributes["id"], &o.ID) // not every type has a string for an id
			objects = append(objects, o)
		}
	}
	return objects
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
