package mock

import (
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A memo is what the mock keeps in a resource's private data.
type memo struct {
	Seed     []byte   `json:"seed"`
	Derived  []string `json:"derived,omitempty"`  // the attributes that a stub's function gave
	MadeUp   []string `json:"made_up,omitempty"`  // paths, with [*] for the elements of a set
	Defaults []string `json:"defaults,omitempty"` // arguments that are null because the provider could not plan
	Imported bool     `json:"imported,omitempty"` // and not applied since, so its arguments are not known
	Legacy   bool     `json:"legacy,omitempty"`   // the provider's SDK has "", 0 and false for what is not set

	// These are digests of what was last applied.
	Arguments map[string]string `json:"arguments,omitempty"` // those that were set
	Settings  string            `json:"settings,omitempty"`  // of the provider block
	Schema    string            `json:"schema,omitempty"`    // which differs after a move to another type, or an upgrade of the provider

	repeated []string // the paths of MadeUp that the configuration sets to the same value

	// Next is the memo for after the planned change. It takes effect only if that succeeds.
	Next *memo `json:"next,omitempty"`
}

func readMemo(private []byte) (m memo) {
	_ = json.Unmarshal(private, &m) // an object that is not yet created has none
	return m
}

func (m memo) bytes() []byte {
	data, _ := json.Marshal(m) // it has no value that can fail
	return data
}

func digestArguments(o *schema.Object, config cty.Value) map[string]string {
	digests := map[string]string{}
	for name, f := range o.Fields {
		if value := config.GetAttr(name); !isUnset(f, value) {
			digests[name] = digest(value)
		}
	}
	return digests
}

// changed returns the arguments that differ both from what was last applied and from the state.
// Terraform gives an argument under ignore_changes the value that the state has.
func (m memo) changed(arguments map[string]string, prior, config cty.Value) (names []string) {
	for name := range config.Type().AttributeTypes() {
		if arguments[name] != m.Arguments[name] && !config.GetAttr(name).RawEquals(prior.GetAttr(name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// split sorts the paths of made-up values by what the configuration now does with each: leave it,
// give it another value, or give it the very value that was made up, as ignore_changes also does.
func (q question) split(paths []string) (left, changed, repeated []string) {
	for _, path := range paths {
		switch {
		case !isSet(q.config, parsePath(path), q.memo.Legacy):
			left = append(left, path)
		case slices.Contains(q.changed, attributeOf(path)):
			changed = append(changed, path)
		default:
			repeated = append(repeated, path)
		}
	}
	return left, changed, repeated
}

// isSet reports whether a configuration gives a value at the path; for [*], in every element.
// To a legacy provider, "" for a computed argument is none.
func isSet(config cty.Value, path tfaddr.Path, legacy bool) bool {
	switch {
	case !config.IsKnown():
		return true
	case schema.IsEmpty(config) || legacy && config.RawEquals(cty.StringVal("")):
		return false
	case len(path) == 0:
		return true
	}
	set := path[0].IsSplat()
	schema.MapElements(config, func(key string, element cty.Value) cty.Value {
		if path[0].IsSplat() {
			set = set && isSet(element, path[1:], legacy)
		} else if keyOf(config.Type(), key) == path[0] {
			set = isSet(element, path[1:], legacy)
		}
		return element
	})
	return set
}

func parsePath(text string) tfaddr.Path {
	path, _ := tfaddr.ParsePath(text) // Path.String wrote it
	return path
}

// attributeOf returns the first step of a path.
func attributeOf(path string) string {
	for _, step := range parsePath(path) {
		name, _ := step.Name()
		return name
	}
	return ""
}
