// Package tether runs processes that do not outlive their purpose: each is asked to stop when its
// context ends, and can be found again, with its descendants, by a mark in its environment.
package tether

import (
	"context"
	"os/exec"
	"time"
)

// DefaultGrace is the time a process gets to stop by itself once its context has ended.
const DefaultGrace = time.Minute

// A Cmd is an [exec.Cmd] on a tether. Set Dir, Env, Stdout, Stderr and SysProcAttr as usual, then use
// the Start, Wait, Run and Kill of this type.
//
// The terminal's Ctrl-C does not reach the process. It is asked once to stop when its context ends,
// and on Linux also when the process that started it dies.
type Cmd struct {
	*exec.Cmd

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
	if err := c.start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	detach := context.AfterFunc(c.ctx, func() {
		c.askToStop()
		select {
		case <-ended:
		case <-time.After(c.Grace):
			c.Kill()
		}
	})
	c.release = func() {
		detach()
		close(ended)
	}
	return nil
}

// Wait waits for the process to end.
func (c *Cmd) Wait() error {
	defer c.release()
	return c.Cmd.Wait()
}

// Run starts the process and waits for it.
func (c *Cmd) Run() error {
	if err := c.Start(); err != nil {
		return err
	}
	return c.Wait()
}
