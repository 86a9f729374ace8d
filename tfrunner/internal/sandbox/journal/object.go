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
	Missing  Status = "missing" // a read did not find it, which may only mean that it is slow to appear
	Gone     Status = "gone"    // deleted, found missing again, or never created
)

// A Before is what was known of an object before its create. It is "" if no look could name the object.
type Before string

// What a look can show.
const (
	Absent  Before = "absent"
	Child   Before = "child"   // it hangs from another of the sandbox's objects, so it needed no look
	Unclear Before = "unclear" // the look failed
	Present Before = "present" // it is not the sandbox's, and is never deleted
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
	Config  string `json:"config"`  // the digest of the configuration that made it, or of one that has shown to reach it
}

// An Object is something that a provider was asked to create.
type Object struct {
	mark
	Snapshot
	ID           string   `json:"id"`
	Until        int      `json:"until"`        // the last Seq when its create ended; later objects may depend on it
	Fingerprints []string `json:"fingerprints"` // of each state that it has had, since Terraform may come back with any

	Before Before   `json:"before,omitempty"`
	Minted []string `json:"minted,omitempty"` // the ids that its create gave out, which nothing older can have
	Failed bool     `json:"failed,omitempty"` // its create did not finish, and a look found it afterward
}

// Alive reports whether the object must still be deleted, or found missing.
func (o Object) Alive() bool { return o.Status == Live && o.Before != Present }

// IsNew reports whether whatever is found under the object's name was made by its create.
func (o Object) IsNew() bool { return o.Before == Absent || o.Before == Child }

// InDoubt reports whether the object may be alive, and its provider can be asked.
func (o Object) InDoubt() bool {
	return o.Status == Missing && o.Before != Present || o.Status == Creating && o.IsNew()
}

// Begin records that a provider is about to create an object. If that cannot be stored, it must not.
func (j *Journal) Begin(planned Snapshot, config string, before Before) (seq int, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	o := &Object{mark: mark{Seq: len(j.objects) + 1, Status: Creating, Config: config}, Snapshot: planned, Before: before}
	j.objects, j.unindexed = append(j.objects, o), append(j.unindexed, o)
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

// Frozen reports whether [Journal.Freeze] is in force.
func (j *Journal) Frozen() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.frozen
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

// Found records that a provider created, updated or read an object under a configuration that is known to reach it.
func (j *Journal) Found(seq int, now Snapshot, config string) { j.found(seq, now, config, false) }

// Salvaged is [Journal.Found] for an object whose create failed or was cut off.
func (j *Journal) Salvaged(seq int, now Snapshot, config string) { j.found(seq, now, config, true) }

func (j *Journal) found(seq int, now Snapshot, config string, failed bool) {
	id, digest := fingerprint(now)
	j.change(seq, func(o *Object) []byte {
		if o.Status == Live && o.Config == config && string(o.State) == string(now.State) {
			return nil
		}
		if o.Status == Creating {
			o.Until, o.Minted, o.Failed = len(j.objects), minted(o.State, now.State), failed
		}
		o.Status, o.Config, o.Snapshot, o.ID = Live, config, now, id
		j.alias(o, digest)
		j.unindexed = append(j.unindexed, o)
		return append(j.storeConfig(config), objectLine(*o)...)
	})
}

// Lost records that an object was deleted, or found missing, under a configuration that is known to reach it.
func (j *Journal) Lost(seq int, how Status) {
	j.change(seq, func(o *Object) []byte {
		if o.Status == Gone || o.Status == how {
			return nil
		}
		o.Status = how
		return objectLine(o.mark)
	})
}

// Disown records that an object has turned out to be older than its create.
func (j *Journal) Disown(seq int) {
	j.change(seq, func(o *Object) []byte {
		o.Before = Present
		return objectLine(*o)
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
