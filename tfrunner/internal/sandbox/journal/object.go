package journal

import (
	"encoding/json"
	"fmt"
	"slices"
)

// A Status is what is known of an object.
type Status string

// The statuses.
const (
	Creating Status = "creating" // the provider was asked to create it, and has not said what became of it
	Live     Status = "live"
	Doubtful Status = "doubtful" // gone from where it was last found, which may have been a namesake of it
	Missing  Status = "missing"  // a read did not find it
	Gone     Status = "gone"     // deleted, or never created
)

// A Snapshot is an object as its provider last described it.
type Snapshot struct {
	Provider string          `json:"provider"` // its address
	Type     string          `json:"type"`
	Version  uint64          `json:"version"` // of the type's schema
	State    json.RawMessage `json:"state"`   // as in a state file; the planned one while it is being created
	Private  []byte          `json:"private"`
	Identity []byte          `json:"identity"`
}

// A mark is the part of an object that changes without its snapshot.
type mark struct {
	Seq     int    `json:"seq"` // counts the creates that have begun
	Status  Status `json:"status"`
	Address string `json:"address"` // in Terraform; "" until that is known, since calls carry none
	Config  string `json:"config"`  // the digest of a configuration that can see it
	Origin  string `json:"origin"`  // that of the one that made it, if the two may see different places
}

// An Object is something that a provider was asked to create.
type Object struct {
	mark
	Snapshot
	ID           string   `json:"id"`
	Until        int      `json:"until"`        // the last Seq when its create ended; later objects may depend on it
	Fingerprints []string `json:"fingerprints"` // of each state that it has had, since Terraform may come back with any
}

// Alive reports whether the object must still be deleted, or found missing.
func (o Object) Alive() bool { return o.Status == Live || o.Status == Doubtful }

// Begin records that a provider is about to create an object. If that cannot be stored, it must not.
func (j *Journal) Begin(planned Snapshot, config string) (seq int, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	o := &Object{mark: mark{Seq: len(j.objects) + 1, Status: Creating, Config: config}, Snapshot: planned}
	j.objects = append(j.objects, o)
	if err := j.write(append(j.storeConfig(config), objectLine(*o)...)); err != nil {
		o.Status = Gone
		return 0, fmt.Errorf("cannot write the sandbox's journal: %w", err)
	}
	return o.Seq, nil
}

// Freeze keeps every object as it is until thaw is called, for reads that may be under another account.
func (j *Journal) Freeze() (thaw func()) {
	set := func(frozen bool) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.frozen = frozen
	}
	set(true)
	return func() { set(false) }
}

// change edits one object, and stores it if edit returns lines.
func (j *Journal) change(seq int, edit func(*Object) []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.frozen {
		return
	}
	if lines := edit(j.objects[seq-1]); lines != nil {
		_ = j.write(lines) // teardown needs only the memory, and the next create is refused
	}
}

// Found records that a provider created, updated or read an object under a configuration.
func (j *Journal) Found(seq int, now Snapshot, config string) {
	id, digest := fingerprint(now)
	j.change(seq, func(o *Object) []byte {
		if o.Status == Live && o.Config == config && string(o.State) == string(now.State) {
			return nil
		}
		if o.Status == Creating {
			o.Until = len(j.objects)
		}
		if o.Origin == "" && !j.alike(o.Config, config) {
			o.Origin = o.Config
		}
		if o.Origin == config {
			o.Origin = ""
		}
		o.Status, o.Config, o.Snapshot, o.ID = Live, config, now, id
		j.alias(o, digest)
		return append(j.storeConfig(config), objectLine(*o)...)
	})
}

// Lost records that an object was deleted, or found missing, under a configuration.
// That proves nothing unless the configuration is the one that can see it.
func (j *Journal) Lost(seq int, how Status, config string) {
	j.change(seq, func(o *Object) []byte {
		switch {
		case o.Config != config || o.Status == Gone:
			return nil
		case o.Origin != "":
			o.Status, o.Config, o.Origin = Doubtful, o.Origin, ""
		default:
			o.Status = how
		}
		return objectLine(o.mark)
	})
}

// Name records an object's address.
func (j *Journal) Name(seq int, address string) {
	j.change(seq, func(o *Object) []byte {
		if o.Address == address {
			return nil
		}
		o.Address = address
		return objectLine(o.mark)
	})
}

// Get returns one object.
func (j *Journal) Get(seq int) Object {
	j.mu.Lock()
	defer j.mu.Unlock()
	return *j.objects[seq-1]
}

// Objects returns those that pass the test, oldest first.
func (j *Journal) Objects(test func(Object) bool) (objects []Object) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range j.objects {
		if test(*o) {
			objects = append(objects, *o)
		}
	}
	return objects
}

// Waves groups objects, which come oldest first, in the order of deletion: newest first.
// The creates in one wave were all in flight at once, so none of them depends on another.
func Waves(objects []Object) (waves [][]Object) {
	for rest := slices.Clone(objects); len(rest) > 0; {
		newest := rest[len(rest)-1].Seq
		var wave []Object
		rest = slices.DeleteFunc(rest, func(o Object) bool {
			together := o.Until >= newest || o.Seq == newest
			if together {
				wave = append(wave, o)
			}
			return together
		})
		waves = append(waves, wave)
	}
	return waves
}
