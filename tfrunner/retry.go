package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Retry says which failures of init, Plan, Deploy and Destroy are tried again.
// The zero value retries only init's network failures.
type Retry struct {
	// Transient reports whether a failure may pass by itself.
	Transient func(*Error) bool
	// Attempts counts the first try too. The default is 3.
	Attempts int
	// Delay is about the first wait, and doubles up to a minute or itself. The default is a second.
	Delay time.Duration
}

var networkFailure = regexp.MustCompile(`(?i)connection (refused|reset|timed out)|(i/o|handshake) timeout|Client\.Timeout|` +
	`no such host|could not resolve host|server misbehaving|temporary failure|network is unreachable|unexpected EOF|: EOF|` +
	`\b(429 Too Many|50[0234] (Internal|Bad|Service|Gateway))|(code|error): (429|50[0234])\b`)

func (p Retry) accepts(e *Error) bool {
	return e.Command == "init" && networkFailure.MatchString(oneLine(e.Error())) || p.Transient != nil && p.Transient(e)
}

// retry calls try until it succeeds or may not be called again, and returns its last error.
func (r *Runner) retry(ctx context.Context, try func() error) error {
	policy := r.cfg.Retry
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.Multiplier = cmp.Or(policy.Delay, time.Second), 2
	waits.MaxInterval = max(waits.MaxInterval, waits.InitialInterval)

	var last error
	var failed *Error
	_, stopped := backoff.Retry(ctx,
		func() (none struct{}, _ error) {
			if last = try(); last == nil || errors.As(last, &failed) && policy.accepts(failed) {
				return none, last
			}
			return none, backoff.Permanent(last)
		},
		backoff.WithBackOff(waits),
		backoff.WithMaxTries(uint(cmp.Or(policy.Attempts, 3))),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(_ error, wait time.Duration) {
			r.obs.emit(Event{Kind: Retrying, Command: failed.Command,
				Message: fmt.Sprintf("%s failed; trying again in %v", failed.Command, wait.Round(time.Millisecond))})
		}))
	if !errors.Is(stopped, last) && !errors.Is(last, ctx.Err()) { // cancelled while waiting
		return errors.Join(ctx.Err(), last)
	}
	return last
}
