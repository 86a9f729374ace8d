package look

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// A Parent is an argument's reference to an object that a target may hang from, as a bucket's policy does from its bucket.
type Parent struct {
	Name string // its id or its name
	kind string // its type, or the end of it
	// Naming is set if the argument helps to name the target, so that any new object with that id is its parent.
	Naming bool
}

var (
	referenceSuffix = regexp.MustCompile(`_(name|id|arn|url|identifier)$`)
	versionSuffix   = regexp.MustCompile(`_v\d+$`)
)

// Parents returns what the target may hang from.
func (t *Target) Parents() (parents []Parent) {
	if byType := evaluate(t.profile.Parents, t.scope()); !byType.IsNull() {
		for kind, name := range byType.AsValueMap() {
			if name.Type() == cty.String && !name.IsNull() {
				parents = append(parents, Parent{Name: name.AsString(), kind: kind, Naming: true})
			}
		}
		return parents
	}
	add := func(argument, name string, naming bool) {
		parents = append(parents, Parent{Name: name, kind: referenceSuffix.ReplaceAllString(argument, ""), Naming: naming})
	}
	for argument, name := range t.names {
		add(argument, name, t.guess == "" || t.guess == argument)
	}
	if unnamed := len(t.Names()) == 0; unnamed || t.guess != "" {
		for _, argument := range t.requiredWords() {
			add(argument, t.word(argument), unnamed && !t.TakesOver())
		}
	}
	return parents
}

// IsParent reports whether an object of some type and state is the one that p refers to by its name.
// Names are often shared, so the type must be the one that the argument is called after, as aws_iam_role is for role.
func (t *Target) IsParent(p Parent, typeName string, state []byte) bool {
	typeName = versionSuffix.ReplaceAllString(typeName, "")
	family, ends := strings.CutSuffix(typeName, "_"+p.kind)
	spelledOut := strings.EqualFold(strings.ReplaceAll(typeName, "_", ""), strings.ReplaceAll(p.kind, "_", ""))
	if typeName == t.Type || !spelledOut && (!ends || !strings.HasPrefix(t.Type, family+"_")) {
		return false
	}
	var attributes map[string]any
	_ = json.Unmarshal(state, &attributes) // what is no object has no attributes
	if region, _ := attributes["region"].(string); region != "" && t.names["region"] != "" && region != t.names["region"] {
		return false
	}
	return slices.ContainsFunc([]string{"id", "name", "arn", p.kind, p.kind + "_name", p.kind + "_id"}, func(name string) bool { return attributes[name] == p.Name })
}

// Serves reports whether an object of some type and state is a server at an address.
func Serves(typeName string, state []byte, address string) bool {
	var attributes map[string]json.RawMessage
	quoted, _ := json.Marshal(address) // a string cannot fail
	return slices.ContainsFunc(profileFor(typeName).Serves, func(name string) bool {
		return json.Unmarshal(state, &attributes) == nil && strings.Contains(string(attributes[name]), string(quoted))
	})
}
