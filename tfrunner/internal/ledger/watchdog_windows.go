package ledger

import "os"

// Windows has no watchdog. What a dead owner leaves there waits for a sweep.
type watchdog struct{}

func (watchdog) instruct(*Entry) error { return nil }
func (watchdog) dismiss()              {}

// Precede does nothing on Windows.
func (*Entry) Precede(*Entry) error { return nil }

// Hold returns no files on Windows.
func (*Entry) Hold() []*os.File { return nil }

// Watch does nothing on Windows.
func (*Entry) Watch([]string) error { return nil }
