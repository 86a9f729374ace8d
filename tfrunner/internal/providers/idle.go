package providers

// Idle holds the processes that stood behind a closed host's mocks, by their binary, for the next host of
// the same sandbox. Starting one takes longer than a plan. The zero value holds none.
type Idle map[string]*offline

// Retire is Close, except that it spares the mocked providers that are safe to reuse.
// None of those reads a file as it plans, so their working directory may be replaced.
func (h *Host) Retire() Idle {
	idle := Idle{}
	for _, installed := range h.options.Installed {
		if p := h.proxy(installed.Address); p != nil && p.mock != nil && p.offline.refuser != nil && h.options.knownReusable(p.address) {
			idle[installed.Binary], p.spared = p.offline, true
		}
	}
	_ = h.Close() // it never fails
	return idle
}

// Close stops the processes that no host has taken.
func (i Idle) Close() {
	for binary, behind := range i {
		behind.close()
		behind.base.close()
		delete(i, binary)
	}
}
