package engine

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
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
	// A pipe would break, and kill Terraform, if this process died.
	Log string

	// OnMessage, if set, is called for each line of output, on the caller's goroutine.
	OnMessage func(Message)
}

// Run runs c and returns its warnings. It fails with an [*Error] if there is an error
// diagnostic, whatever the exit status. Ending ctx interrupts Terraform gently.
func (tf Terraform) Run(ctx context.Context, c Command) ([]Diagnostic, error) {
	sink, err := os.OpenFile(c.Log, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer sink.Close()
	log, err := os.Open(c.Log)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	cmd := tf.command(ctx, c.Args)
	cmd.Stdout, cmd.Stderr = sink, sink
	if err := cmd.Start(); err != nil {
		return nil, failure(ctx, c.Args[0], err, nil, "")
	}
	ended := make(chan struct{})
	var exit error
	go func() {
		exit = cmd.Wait()
		close(ended)
	}()
	defer func() { // if OnMessage panics, the state must be saved before anyone reads it
		interrupt()
		<-ended
	}()

	diags, text := collect(&follower{file: log, ended: ended}, c.OnMessage)
	<-ended
	if exit == nil && !hasError(diags) {
		return diags, nil
	}
	failed := failure(ctx, c.Args[0], exit, diags, text)
	failed.Killed = cmd.Killed()
	return nil, failed
}

// collect reads output to its end, and returns the diagnostics and the last lines of plain text.
func collect(output io.Reader, onMessage func(Message)) ([]Diagnostic, string) {
	var diags []Diagnostic
	var text []string
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadBytes('\n')
		if len(line) == 0 && err != nil {
			return diags, strings.Join(text, "\n")
		}
		m := ParseMessage(bytes.TrimRight(line, "\r\n"))
		if m.Diagnostic != nil {
			diags = append(diags, *m.Diagnostic)
		} else if m.Type == "" {
			text = append(text[max(0, len(text)-maxTextLines):], m.Text)
		}
		if onMessage != nil {
			onMessage(m)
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
