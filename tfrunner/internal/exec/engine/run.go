package engine

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	pollInterval = 25 * time.Millisecond
	maxTextLines = 200 // kept from the end of what is not JSON
)

// A Command is a plan, apply or destroy with -json among its arguments.
type Command struct {
	Args []string

	// Log is a file that is replaced by the command's output, and left for the caller to remove.
	Log string

	// OnMessage, if set, is called for each line of output, on the caller's goroutine.
	OnMessage func(Message)

	// Expected, if set, reports whether a diagnostic is no failure of the command.
	Expected func(Message) bool
}

// Run runs c and returns its warnings. It fails with an [*Error] if there is an error
// diagnostic, whatever the exit status. Ending ctx interrupts Terraform gently.
func (tf Terraform) Run(ctx context.Context, c Command) ([]Diagnostic, error) {
	var (
		diags   []Diagnostic
		text    []string // the last lines that are not JSON
		exit    Exit
		exitErr error
	)
	err := Follow(ctx, c.Log, func(ctx context.Context) { exit, exitErr = tf.launch(ctx, c.Args, c.Log) }, func(m Message) {
		switch {
		case m.Diagnostic != nil && m.Diagnostic.Summary == stateFlagWarning:
			return
		case m.Diagnostic != nil && c.Expected != nil && c.Expected(m):
		case m.Diagnostic != nil:
			diags = append(diags, *m.Diagnostic)
		case m.Type == "":
			text = append(text[max(0, len(text)-maxTextLines):], m.Text)
		}
		if c.OnMessage != nil {
			c.OnMessage(m)
		}
	})
	if err != nil {
		return nil, err
	}
	if exit.Fault != nil {
		diags = slices.Insert(diags, 0, *exit.Fault)
	}
	if exitErr == nil && !HasError(diags) {
		return diags, nil
	}
	failed := failure(ctx, c.Args[0], exitErr, diags, strings.Join(text, "\n"))
	failed.Killed = exit.Crashed || exit.Fault != nil
	return nil, failed
}

// stateFlagWarning is about a flag that a sandbox passes, and its user never did.
const stateFlagWarning = "Deprecated flag: -state"

// Follow empties the file at path, calls write on another goroutine, and hands each line that appears
// in the file meanwhile to onMessage, if that is set. The error is for a file that cannot be made.
func Follow(ctx context.Context, path string, write func(context.Context), onMessage func(Message)) error {
	log, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	ctx, interrupt := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		write(ctx)
	}()
	defer func() { // if onMessage panics, the state must be saved before anyone reads it
		interrupt()
		<-ended
	}()
	for lines := bufio.NewReader(&follower{file: log, ended: ended}); ; {
		line, err := lines.ReadBytes('\n')
		if len(line) == 0 && err != nil {
			return nil
		}
		if onMessage != nil {
			onMessage(ParseMessage(bytes.TrimRight(line, "\r\n")))
		}
	}
}

// A follower reads a growing file until its writer has ended.
type follower struct {
	file  *os.File
	ended <-chan struct{}
}

func (f *follower) Read(p []byte) (int, error) {
	for {
		if n, err := f.file.Read(p); err != io.EOF {
			return n, err
		}
		select {
		case <-f.ended:
			return f.file.Read(p)
		case <-time.After(pollInterval):
		}
	}
}
