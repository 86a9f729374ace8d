package mock

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// maxPlans is the number of planned changes after which a planCache starts afresh.
const maxPlans = 50_000

// A planCache holds the changes that were planned. Terraform plans each again as it applies, with more of
// the arguments known, and fails if the two disagree. They would if the provider could plan only one of them.
type planCache struct {
	mu      sync.Mutex
	exact   map[string]answer            // by the digest of the question
	partial map[partialKey][]partialPlan // those that had unknown arguments
}

type partialKey struct {
	typeName, prior string
	guessed         bool
}

type partialPlan struct {
	given cty.Value // the arguments, and the provider's settings
	answer
}

func questionDigest(c *call, q question) string {
	return digestOf([]byte(c.typ.Name), []byte(c.config.digest), q.request.Get(planPrior), q.request.Get(planConfig))
}

// repeat returns the answer that the same question had before.
func (p *planCache) repeat(c *call, q question) (answer, bool) {
	key := questionDigest(c, q)
	p.mu.Lock()
	defer p.mu.Unlock()
	a, found := p.exact[key]
	return a, found
}

// reconcile stores an answer and returns it, made to agree with an earlier one for the same object.
func (p *planCache) reconcile(c *call, q question, a answer) answer {
	given := cty.TupleVal([]cty.Value{q.config, c.config.kept})
	prior, key := digestOf(q.request.Get(planPrior)), questionDigest(c, q)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.exact == nil || len(p.exact) > maxPlans {
		p.exact, p.partial = map[string]answer{}, map[partialKey][]partialPlan{}
	}
	others := p.partial[partialKey{c.typ.Name, prior, a.guess == ""}]
	if i := slices.IndexFunc(others, func(e partialPlan) bool { return mayBecome(e.given, given) }); i >= 0 {
		earlier := others[i].answer
		if earlier.planned = refine(earlier.planned, a.planned); !q.prior.IsNull() && earlier.guess == "" {
			earlier.guess = a.guess
		}
		a = earlier
	}
	if p.exact[key] = a; !given.IsWhollyKnown() {
		at := partialKey{c.typ.Name, prior, a.guess != ""}
		p.partial[at] = append(p.partial[at], partialPlan{given, a})
	}
	return a
}

// mayBecome reports whether later has all that is known of earlier.
func mayBecome(earlier, later cty.Value) bool {
	if earlier.IsWhollyKnown() {
		return earlier.RawEquals(later)
	}
	agree := true
	mapPairs(earlier, later, func(e, l cty.Value) cty.Value {
		agree = agree && mayBecome(e, l)
		return e
	})
	return agree
}

// refine returns earlier with later's values in place of its unknown ones.
func refine(earlier, later cty.Value) cty.Value {
	if earlier.IsWhollyKnown() {
		return earlier
	}
	return mapPairs(earlier, later, refine)
}

// mapPairs puts the elements that have the same key in both values through join. If they cannot be paired it returns later.
func mapPairs(earlier, later cty.Value, join func(e, l cty.Value) cty.Value) cty.Value {
	if !earlier.IsKnown() || !later.IsKnown() || later.IsNull() || earlier.Type().IsSetType() || !earlier.Type().Equals(later.Type()) {
		return later
	}
	elements := elementsOf(earlier)
	return schema.MapElements(later, func(key string, element cty.Value) cty.Value {
		if twin, found := elements[key]; found {
			return join(twin, element)
		}
		return element
	})
}
