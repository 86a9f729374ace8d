package mock

import (
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
)

// doubt returns why the real provider's plan for an existing object is a guess all the same, or "".
// It is one if the provider was comparing values that the mock made up.
func (c *call) doubt(q question, a answer) string {
	const steps, attributeName = 1, 1
	doubtful := c.doubtfulChanges(q)
	var forced string
	for path := range a.extras.All(planReplace) {
		var name string
		for step := range path.All(steps) {
			name = step.Text(attributeName)
			break
		}
		if name == "id" || c.schema.Fields[name] == nil || a.planned.GetAttr(name).RawEquals(q.prior.GetAttr(name)) {
			continue // Terraform passes over a path at which nothing changes
		}
		_, doubted := doubtful[name]
		madeUp := slices.ContainsFunc(q.memo.MadeUp, func(path string) bool { return attributeOf(path) == name })
		if !doubted && (slices.Contains(q.changed, name) || !madeUp) {
			return "" // it is replaced whatever else is true
		}
		if !doubted {
			forced = name
		}
	}
	for _, name := range q.changed {
		if origin, found := doubtful[name]; found {
			return origin.Advice()
		}
	}
	switch {
	case forced != "":
		return c.origin(forced).Advice()
	case q.memo.Settings != c.config.digest && !c.configures():
		return "the provider's block has changed, and a mock cannot configure this provider"
	default:
		return ""
	}
}

// doubtfulChanges returns the changed arguments of which the old value or the new one is made up.
// The id of a mocked resource is not among them: if that differs, so would the real one.
func (c *call) doubtfulChanges(q question) map[string]madeup.Origin {
	doubtful := map[string]madeup.Origin{}
	_, nowSet, _ := q.split(q.memo.MadeUp)
	for _, path := range nowSet {
		if c.schema.Fields[path+"_prefix"] == nil { // a name that the provider generates is unique, so it equals no other
			doubtful[attributeOf(path)] = c.origin(attributeOf(path))
		}
	}
	_, nowSet, _ = q.split(q.memo.Defaults)
	for _, name := range nowSet {
		doubtful[name] = madeup.Origin{Kind: string(c.typ.Kind), Type: c.typ.Name, Attribute: name, Default: true}
	}
	for _, name := range q.changed {
		was, is := tokensIn(q.prior.GetAttr(name)), tokensIn(q.config.GetAttr(name))
		for _, token := range slices.Concat(was, is) {
			origin := c.Notes.tokenOrigin(token)
			if origin.Kind == string(DataSource) && slices.Contains(was, token) != slices.Contains(is, token) {
				doubtful[name] = origin
			}
		}
	}
	return doubtful
}

func (c *call) origin(attribute string) madeup.Origin { return c.typ.origin(attribute) }

func (t Type) origin(attribute string) madeup.Origin {
	return madeup.Origin{Kind: string(t.Kind), Type: t.Name, Attribute: attribute}
}
