package mock

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Notes hold what the mocks of one sandbox have made up and guessed. They are safe for concurrent use.
type Notes struct {
	mu      sync.Mutex
	objects map[string]objectNote            // by seed
	history []objectNote                     // all that objects has held; nil unless it is kept
	made    map[string]map[string]madeObject // by provider and type, and then by seed
	tokens  map[string]madeup.Origin
	samples map[madeup.Origin]cty.Value // a value of each attribute that was made up
	effects map[madeup.Origin]bool      // whether a stub's value has found a place, in the objects that were offered it
	schemas map[string]map[Kind]schema.Types
}

type objectNote struct {
	fingerprint   Fingerprint
	before, after memo
	guess         string
}

// NewNotes returns empty notes.
func NewNotes() *Notes {
	return &Notes{
		objects: map[string]objectNote{}, tokens: map[string]madeup.Origin{}, samples: map[madeup.Origin]cty.Value{},
		effects: map[madeup.Origin]bool{}, schemas: map[string]map[Kind]schema.Types{}, made: map[string]map[string]madeObject{},
	}
}

// A Fingerprint finds an object's notes from its values in a plan, since the provider's calls carry no address.
// Objects that share one share their notes, which errs toward "cannot tell".
type Fingerprint struct {
	Type
	Planned bool // it is yet to be created
	strings string
}

// NewFingerprint returns that of an object with the given string attributes.
func NewFingerprint(t Type, planned bool, attributes map[string]string) Fingerprint {
	var parts [][]byte
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if attributes[name] != "" {
			parts = append(parts, []byte(name), []byte(attributes[name]))
		}
	}
	return Fingerprint{t, planned, digestOf(parts...)}
}

func fingerprintOf(t Type, planned bool, v cty.Value) Fingerprint {
	attributes := map[string]string{}
	for name, value := range v.AsValueMap() {
		attributes[name] = text(value)
	}
	return NewFingerprint(t, planned, attributes)
}

func (n *Notes) know(address string, schemas map[Kind]schema.Types) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.schemas[address] = schemas
}

// saw notes an object that exists, with its memo before and after the planned change.
func (n *Notes) saw(t Type, v cty.Value, before, after memo, guess string) {
	if v.IsNull() {
		return
	}
	note := objectNote{fingerprintOf(t, false, v), before, after, guess}
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, again := n.objects[string(before.Seed)]; !again {
		for _, path := range before.MadeUp {
			n.sample(t.origin(attributeOf(path)), v)
		}
	}
	n.put(string(before.Seed), note)
}

func (n *Notes) put(key string, note objectNote) {
	if n.objects[key] = note; n.history != nil {
		n.history = append(n.history, note)
	}
}

// KeepHistory makes the findings cover objects that have changed or gone since, until the result is called.
func (n *Notes) KeepHistory() (drop func()) {
	set := func(history []objectNote) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.history = history
	}
	set([]objectNote{})
	return func() { set(nil) }
}

// sample notes a made-up attribute of an object, which an earlier run may have made.
func (n *Notes) sample(origin madeup.Origin, object cty.Value) {
	if !object.Type().HasAttribute(origin.Attribute) {
		return
	}
	n.samples[origin] = object.GetAttr(origin.Attribute)
	for _, token := range tokensIn(n.samples[origin]) {
		n.tokens[token] = cmp.Or(n.tokens[token], origin)
	}
}

// sawPlanned notes an object that is to be created.
func (n *Notes) sawPlanned(t Type, v cty.Value, after memo) {
	key := t.Name + digest(v)
	n.mu.Lock()
	defer n.mu.Unlock()
	if delete(n.objects, key); len(after.Defaults) > 0 {
		n.put(key, objectNote{fingerprint: fingerprintOf(t, true, v), after: after})
	}
}

func (n *Notes) forget(seed []byte) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.objects, string(seed))
	for _, objects := range n.made {
		delete(objects, string(seed))
	}
}

func (n *Notes) invented(token string, origin madeup.Origin) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.tokens[token] = origin
}

func (n *Notes) tokenOrigin(token string) madeup.Origin {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.tokens[token]
}

// offered notes which of a stub's fixed values have a place in an object that is about to be filled in.
func (n *Notes) offered(t Type, stub Stub, v cty.Value) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for name := range stub.Values {
		n.effects[t.origin(name)] = n.effects[t.origin(name)] || !v.GetAttr(name).IsWhollyKnown()
	}
}

// Effects tells, for each fixed value of a stub that any object was offered, whether one took it.
func (n *Notes) Effects() map[madeup.Origin]bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.effects)
}

// OriginIn returns the origin of the first made-up token in text, or the zero Origin.
func (n *Notes) OriginIn(text string) madeup.Origin {
	for _, match := range madeup.Token.FindAllStringSubmatch(text, -1) {
		if origin := n.tokenOrigin(match[1]); origin != (madeup.Origin{}) {
			return origin
		}
	}
	return madeup.Origin{}
}

// A Finding is what the notes say of one object in a plan.
type Finding struct {
	Guess         string
	Before, After []Place

	// Repeated holds the places that the configuration sets to the very value that was made up.
	// Unless that is the doing of ignore_changes, the real object might differ there.
	Repeated []Place
}

// A Place is a part of an object that is made up.
type Place struct {
	Path tfaddr.Path
	madeup.Origin
}

// Findings returns the notes as they are now, by fingerprint.
func (n *Notes) Findings() map[Fingerprint]Finding {
	n.mu.Lock()
	defer n.mu.Unlock()
	all := make(map[Fingerprint]Finding, len(n.objects))
	for _, note := range slices.AppendSeq(slices.Clone(n.history), maps.Values(n.objects)) {
		t, f := note.fingerprint.Type, all[note.fingerprint]
		all[note.fingerprint] = Finding{
			Guess: cmp.Or(f.Guess, note.guess), Before: note.before.appendPlaces(f.Before, t), After: note.after.appendPlaces(f.After, t),
			Repeated: memo{MadeUp: note.after.repeated}.appendPlaces(f.Repeated, t),
		}
	}
	return all
}

func (m memo) appendPlaces(places []Place, t Type) []Place {
	for i, text := range slices.Concat(m.MadeUp, m.Defaults) {
		path := parsePath(text)
		name, _ := path[0].Name()
		place := Place{path, t.origin(name)}
		place.Default = i >= len(m.MadeUp)
		places = append(places, place)
	}
	return places
}

// Presume returns the finding for an object that no mock has seen: all that a provider may compute is made up.
func (n *Notes) Presume(provider string, t Type) (f Finding) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if o, err := n.schemas[provider][t.Kind].Get(t.Name); err == nil {
		for name, field := range o.Fields {
			if field.Computed {
				f.Before = append(f.Before, Place{tfaddr.Path{tfaddr.Name(name)}, t.origin(name)})
			}
		}
	}
	f.After = f.Before
	return f
}

// Mocks reports whether the provider at an address is mocked.
func (n *Notes) Mocks(provider string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.schemas[provider] != nil
}
