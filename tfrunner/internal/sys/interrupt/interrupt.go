// Package interrupt gives tests and the command line one way to take Ctrl-C and SIGTERM.
// The core library never imports it.
package interrupt

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// An Error is the cause of a context that a signal has cancelled.
type Error struct{ Signal syscall.Signal }

func (e Error) Error() string {
	if e.Signal == syscall.SIGINT {
		return "interrupted by Ctrl-C"
	}
	return "interrupted by SIGTERM"
}

// ExitStatus returns the status that a shell reports for death by the signal.
func (e Error) ExitStatus() int { return 128 + int(e.Signal) }

// Context returns a context that the first SIGINT or SIGTERM cancels, with an [Error] for its cause.
// A second one ends the process. Calling stop cancels the context, and gives the signals back.
func Context(parent context.Context) (ctx context.Context, stop func()) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for received := range signals {
			cause := Error{received.(syscall.Signal)}
			if _, again := context.Cause(ctx).(Error); again { //nolint:errorlint // it is never wrapped
				fmt.Fprintln(os.Stderr, "tfrunner: interrupted again; exiting now. To finish cleaning up, run: tfrunner sweep")
				os.Exit(cause.ExitStatus())
			}
			fmt.Fprintf(os.Stderr, "tfrunner: %v; cleaning up (interrupt again to exit at once)\n", cause)
			cancel(cause)
		}
	}()
	return ctx, sync.OnceFunc(func() {
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	})
}
