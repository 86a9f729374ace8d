package tfrunner

import (
	"errors"
	"fmt"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
)

// An Object is something that a sandbox created, or began to.
type Object struct {
	Address string `json:"address"`
	ID      string `json:"id,omitempty"` // the provider's, if it has given one
}

// String gives the address and any id.
func (o Object) String() string {
	if o.ID == "" {
		return o.Address
	}
	return fmt.Sprintf("%s (id %s)", o.Address, o.ID)
}

// A LeakError reports a teardown that may have left objects alive.
type LeakError struct {
	Sandbox string // its ID
	// Err is why the teardown failed; the sandbox and its state are then kept for a sweep. It is nil if only the last two lists have entries.
	Err error
	// Survivors are known to be alive, or cannot be shown to be gone.
	Survivors []Object
	// Orphans are in no state, and their provider could not say what became of them, as when a create was cut off.
	// They may or may not exist, and only a person can find them.
	Orphans []Object
	// SkippedProvisioners were destroyed, but their destroy-time provisioners failed or could not run.
	SkippedProvisioners []Object
}

// Error names the objects, and the command that finishes the teardown.
func (e *LeakError) Error() string {
	text := "sandbox " + e.Sandbox + " was destroyed, but not all that it began is accounted for"
	if e.Err != nil {
		text = fmt.Sprintf("sandbox %s was not destroyed: %v", e.Sandbox, e.Err)
	}
	if len(e.Survivors) > 0 {
		text += "\nstill alive:" + list(e.Survivors)
	}
	if len(e.Orphans) > 0 {
		text += "\npossibly orphaned, since their provider could not say what became of them; look for them by hand:"
		for _, o := range e.Orphans { // every one, since no state lists them
			text += indent(o.String())
		}
	}
	if len(e.SkippedProvisioners) > 0 {
		text += "\ndestroyed, but their destroy-time provisioners failed or could not run; do that work by hand:" + list(e.SkippedProvisioners)
	}
	if e.Err != nil {
		text += "\nits state is kept; to finish, run: tfrunner sweep " + e.Sandbox
	}
	return text
}

// Unwrap returns Err.
func (e *LeakError) Unwrap() error { return e.Err }

// leakError puts what a teardown has left in its public form, masked. It returns any other error as it is.
func (o *observer) leakError(id string, err error) error {
	leak, ok := errors.AsType[*sandbox.Leak](err)
	if !ok {
		return err
	}
	public := &LeakError{
		Sandbox: id, Err: leak.Err,
		Survivors: o.objects(leak.Survivors), Orphans: o.objects(leak.Orphans), SkippedProvisioners: o.objects(leak.Skipped),
	}
	return errors.Join(public, leak.Also)
}

func (o *observer) objects(raw []sandbox.Object) []Object {
	var objects []Object
	for _, object := range raw {
		objects = append(objects, Object{Address: o.mask(object.Address), ID: o.mask(object.ID)})
	}
	return objects
}
