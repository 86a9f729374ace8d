// Package tether runs processes that are asked to stop, rather than killed or abandoned,
// when their context ends or the process that started them dies.
package tether

import (
	"context"
	"os"
	"os/exec"
	"time"
)

// DefaultGrace is the time a process gets to stop by itself once its context has ended.
const DefaultGrace = time.Minute

// A Cmd is an [exec.Cmd] on a tether. Set Dir, Env, Stdout and Stderr as usual, then use
// the Start, Wait, Run and Kill of this type.
//
// On Unix the process runs in a session of its own, where the terminal's Ctrl-C does not
// reach it, under a shell that sends it one SIGTERM when a pipe from the owner closes.
// Cancelling and dying both close that pipe. On Windows cancelling kills the process,
// and it outlives an owner that dies.
type Cmd struct {
	*exec.Cmd

	// Hold lists up to two files that stay open until the process ends, even if the owner
	// dies first. The process does not inherit them, so no daemon that it starts can keep them.
	Hold []*os.File

	// Grace is the time between the request to stop and a kill. It starts as [DefaultGrace].
	Grace time.Duration

	ctx     context.Context
	release func() // frees what Start set up
}

// Command prepares the named program to run with the given arguments.
func Command(ctx context.Context, name string, args ...string) *Cmd {
	return &Cmd{Cmd: exec.Command(name, args...), Grace: DefaultGrace, ctx: ctx}
}

// Start starts the process. The caller must call Wait.
func (c *Cmd) Start() error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	askToStop, err := c.start()
	if err != nil {
		return err
	}
	ended := make(chan struct{})
	detach := context.AfterFunc(c.ctx, func() {
		askToStop()
		select {
		case <-ended:
		case <-time.After(c.Grace):
			c.Kill()
		}
	})
	c.release = func() {
		close(ended)
		if detach() {
			askToStop()
		}
	}
	return nil
}

// Wait waits for the process to end. On Unix, death by a signal shows as an exit status above 128.
func (c *Cmd) Wait() error {
	defer c.release()
	err := c.Cmd.Wait()
	if c.Killed() {
		c.Kill() // it had no chance to end its own children
	}
	return err
}

// Run starts the process and waits for it.
func (c *Cmd) Run() error {
	if err := c.Start(); err != nil {
		return err
	}
	return c.Wait()
}
