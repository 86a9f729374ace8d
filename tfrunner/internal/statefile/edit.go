package statefile

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/retention"
)

// A Change is what [Edit] does to one object.
type Change int

// The changes.
const (
	Keep          Change = iota
	Remove               // as `terraform state rm` does
	Taint                // Terraform runs no destroy-time provisioner for a tainted object
	Detach               // from its dependencies, which can then be destroyed before it
	LiftRetention        // such as skip_destroy
)

// members is a JSON object whose values pass through as they are.
type members map[string]json.RawMessage

// Edit returns a state with the changes that decide gives for its objects, or nil if there are none.
func Edit(data []byte, decide func(Object) Change) ([]byte, error) {
	state, err := Parse(data)
	var top members
	var resources []members
	if err := errors.Join(err, json.Unmarshal(data, &top), json.Unmarshal(top["resources"], &resources)); err != nil {
		return nil, err
	}
	changed, keptResources := false, []members{}
	for i, r := range state.Resources {
		var instances, kept []members
		if err := json.Unmarshal(resources[i]["instances"], &instances); err != nil {
			return nil, err
		}
		for j, instance := range instances {
			change := Keep
			if r.Mode == managed {
				change = decide(r.object(r.Instances[j]))
			}
			if change == LiftRetention {
				if lifted := retention.Lift(instance["attributes"]); lifted != nil {
					instance["attributes"] = lifted
				} else {
					change = Keep
				}
			}
			before := len(instance)
			switch change {
			case Remove:
				changed = true
				continue
			case Taint:
				instance["status"] = json.RawMessage(`"tainted"`)
			case Detach:
				delete(instance, "dependencies")
			}
			changed = changed || change != Keep && (change != Detach || len(instance) < before)
			kept = append(kept, instance)
		}
		if kept != nil {
			resources[i]["instances"] = encode(kept)
			keptResources = append(keptResources, resources[i])
		}
	}
	if !changed {
		return nil, nil
	}
	top["resources"], top["serial"] = encode(keptResources), fmt.Append(nil, state.Serial+1)
	return json.Marshal(top)
}

func encode(list []members) json.RawMessage {
	data, _ := json.Marshal(list) // each value was read as valid JSON
	return data
}
