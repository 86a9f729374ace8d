package ccesim

import (
	"net/http"
	"slices"
	"time"
)

// An Op is something that the cloud is asked to do.
type Op string

// These operations go on after their request is answered, while the client polls.
const (
	Install Op = "install"
	Upgrade Op = "upgrade" // any change to an add-on, of its version or its values
	Delete  Op = "delete"
)

// These are over when they are answered.
const (
	ReadAddons    Op = "read add-ons" // polling too
	ReadTemplates Op = "read templates"
	ReadClusters  Op = "read clusters"
	ReadProjects  Op = "read projects"
)

// A fault breaks an operation: with an HTTP status, or if that is zero, after it is accepted.
type fault struct {
	op     Op
	status int
}

// Delay sets how long op takes; at first nothing takes any time. An add-on stays installing,
// upgrading or deleting for d, and the answer to a read comes d late.
//
// A new delay also holds for add-ons that are already on their way, so a test can
// stop one with a long delay, and let it go with none.
func (c *Cloud) Delay(op Op, d time.Duration) {
	defer c.lock()()
	c.delays[op] = d
}

// Fail makes op go wrong until heal is called. An install, upgrade or delete is accepted and
// then leaves the add-on installFailed, upgradeFailed or deleteFailed. A read is answered with HTTP 500.
func (c *Cloud) Fail(op Op) (heal func()) {
	if _, polled := transitions[op]; polled {
		return c.inject(&fault{op: op})
	}
	return c.Refuse(op, http.StatusInternalServerError)
}

// Refuse answers every request for op with an HTTP status, such as 403 or 429, until heal is called.
// A refused request changes nothing. Refuse panics unless the status is from 400 to 599.
func (c *Cloud) Refuse(op Op, status int) (heal func()) {
	if status < 400 || status > 599 {
		panic("ccesim: Refuse needs an HTTP status from 400 to 599")
	}
	return c.inject(&fault{op, status})
}

func (c *Cloud) inject(f *fault) (heal func()) {
	defer c.lock()()
	c.faults = append(c.faults, f)
	return func() {
		defer c.lock()()
		c.faults = slices.DeleteFunc(c.faults, func(other *fault) bool { return other == f })
	}
}

// fault returns the latest fault of op that is not healed, or nil.
func (c *Cloud) fault(op Op) *fault {
	for _, f := range slices.Backward(c.faults) {
		if f.op == op {
			return f
		}
	}
	return nil
}
