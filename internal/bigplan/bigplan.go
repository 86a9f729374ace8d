// Package bigplan makes up the JSON of large plans, for tests and benchmarks of reports.
package bigplan

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
)

// Secret is in a sensitive attribute of every resource.
const Secret = "correct-horse-battery"

// A Shape says how a plan's resources are spread.
type Shape struct{ Modules, Blocks, Instances int } // blocks in each module, and instances of each block

type object = map[string]any

// JSON returns a plan in which each block depends on up to two earlier ones in its module. About one
// block in twenty is deleted and one replaced, and the rest are created, updated or left alone.
func (s Shape) JSON() []byte {
	types := []string{"aws_subnet", "aws_security_group", "aws_iam_role", "aws_instance", "aws_route53_record", "aws_s3_bucket"}
	random := rand.New(rand.NewPCG(1, 2))
	var changes []object
	calls := object{}
	for m := range s.Modules {
		module := fmt.Sprintf("service_%d", m)
		var blocks []object
		for b := range s.Blocks {
			typ, name := types[b%len(types)], fmt.Sprintf("r%d", b)
			references := []any{}
			for range min(b, 1+random.IntN(2)) {
				references = append(references, blocks[random.IntN(b)]["address"])
			}
			blocks = append(blocks, object{
				"address": typ + "." + name, "mode": "managed", "type": typ, "name": name,
				"expressions": object{"parent": object{"references": references}},
			})
			roll := random.IntN(20)
			for i := range s.Instances {
				address := fmt.Sprintf("module.%s.%s.%s[%d]", module, typ, name, i)
				changes = append(changes, object{"address": address, "provider_name": "registry.terraform.io/hashicorp/aws", "change": change(roll, len(changes))})
			}
		}
		calls[module] = object{"source": "./service", "module": object{"resources": blocks}}
	}
	data, err := json.Marshal(object{
		"format_version": "1.2", "terraform_version": "1.15.5", "planned_values": object{}, "resource_changes": changes,
		"configuration": object{"root_module": object{"module_calls": calls}},
	})
	if err != nil {
		panic(err)
	}
	return data
}

func change(roll, serial int) object {
	attributes := func(size string) object {
		return object{
			"name": fmt.Sprintf("shop-%d", serial), "size": size, "password": fmt.Sprint(Secret, serial%100), "encrypted": true,
			"tags":    object{"env": "prod", "team": "payments"},
			"ingress": []object{{"port": 443, "cidr_blocks": []string{"10.0.0.0/8"}}},
		}
	}
	sensitive := object{"password": true}
	c := object{"before": attributes("small"), "after": attributes("large"), "before_sensitive": sensitive, "after_sensitive": sensitive}
	switch {
	case roll == 0:
		c["actions"], c["after"], c["after_sensitive"] = []string{"delete"}, nil, false
	case roll == 1:
		c["actions"], c["replace_paths"] = []string{"delete", "create"}, [][]string{{"size"}}
	case roll < 6:
		c["actions"] = []string{"update"}
	case roll < 16:
		c["actions"], c["before"], c["before_sensitive"], c["after_unknown"] = []string{"create"}, nil, false, object{"id": true}
	default:
		c["actions"], c["after"] = []string{"no-op"}, c["before"]
	}
	return c
}
