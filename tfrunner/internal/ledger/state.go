package ledger

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// An Object is an instance of a managed resource.
type Object struct {
	Address string `json:"address"`
	ID      string `json:"id,omitempty"`
	tainted bool
}

// A State is what the ledger reads from a state file.
type State struct {
	Objects []Object
	Outputs json.RawMessage
}

// seedState writes a valid state with nothing in it. From then on a missing or
// zero-length file, which Terraform would take for an empty state, can only be damage.
func (e *Entry) seedState() error {
	const empty = `{"version":4,"terraform_version":"1.5.0","serial":0,"lineage":%q,"outputs":{},"resources":[]}`
	return os.WriteFile(e.StatePath(), fmt.Appendf(nil, empty, rand.Text()), 0o600)
}

// State reads the sandbox's state. One that is missing, torn or unreadable is an error.
func (e *Entry) State() (State, error) { return readState(e.StatePath()) }

func readState(path string) (State, error) {
	var file struct {
		Version   int
		Outputs   json.RawMessage
		Resources []stateResource
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err == nil && (file.Version != 4 || file.Resources == nil) {
		err = errors.New("it is not a version 4 state")
	}
	if err != nil {
		return State{}, fmt.Errorf("the state in %s is torn or unreadable, so objects may be alive: %w", path, err)
	}

	state := State{Outputs: file.Outputs}
	for _, r := range file.Resources {
		if r.Mode == "managed" {
			state.Objects = append(state.Objects, r.objects()...)
		}
	}
	return state, nil
}

type stateResource struct {
	Module, Mode, Type, Name string
	Instances                []struct {
		Key        json.RawMessage `json:"index_key"`
		Status     string
		Attributes struct {
			ID json.RawMessage `json:"id"`
		}
	}
}

func (r stateResource) objects() []Object {
	block := strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
	var objects []Object
	for _, instance := range r.Instances {
		o := Object{Address: block, tainted: instance.Status == "tainted"}
		_ = json.Unmarshal(instance.Attributes.ID, &o.ID) // not every type has a string for an id

		var name string
		if json.Unmarshal(instance.Key, &name) == nil {
			o.Address += "[" + string(hclwrite.TokensForValue(cty.StringVal(name)).Bytes()) + "]"
		} else if instance.Key != nil {
			o.Address += "[" + string(instance.Key) + "]"
		}
		objects = append(objects, o)
	}
	return objects
}
