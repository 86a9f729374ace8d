//go:build unix && !linux && !darwin

package tether

import "os/exec"

// These systems neither signal a process when its parent dies, nor show us its environment.

func startBound(cmd *exec.Cmd) error { return cmd.Start() }

func find([]byte) []process { return nil }
