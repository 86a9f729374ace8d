//go:build !linux

// Package netns runs a program in a network namespace of its own, which only Linux has.
package netns

import (
	"errors"
	"net"
	"os/exec"
)

// A Namespace cannot be made on this system.
type Namespace struct{}

// New fails.
func New(int) (*Namespace, error) { return nil, errors.ErrUnsupported }

// Confine does nothing.
func (*Namespace) Confine(*exec.Cmd) {}

// Listener fails.
func (*Namespace) Listener() (net.Listener, error) { return nil, errors.ErrUnsupported }
