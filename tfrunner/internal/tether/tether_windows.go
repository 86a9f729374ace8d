package tether

func (c *Cmd) start() (askToStop func(), err error) {
	return c.Kill, c.Cmd.Start()
}

// Kill ends the process at once.
func (c *Cmd) Kill() {
	_ = c.Process.Kill() // fails only if it is gone
}

// Killed reports whether the process, having been waited for, was ended from outside.
func (c *Cmd) Killed() bool {
	return c.ctx.Err() != nil && !c.ProcessState.Success()
}
