package providers

import "fmt"

// A Report is what the proxies have learned since the last one. It is plain data, since it may go to another process.
type Report struct {
	Crashes []Crash
	Secrets []string // the values that schemas mark as sensitive, each reported once
}

// A Crash is the death of a provider, or a panic in one that is served.
type Crash struct {
	Provider string // its address
	Output   string // not yet masked
}

func (c Crash) Error() string { return fmt.Sprintf("provider %s crashed:\n%s", c.Provider, c.Output) }

// Add joins another report to r.
func (r *Report) Add(more Report) {
	r.Crashes = append(r.Crashes, more.Crashes...)
	r.Secrets = append(r.Secrets, more.Secrets...)
}

// Report returns what has been learned since the last call. A nil host has learned nothing.
func (h *Host) Report() Report {
	if h == nil {
		return Report{}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	report := h.report
	h.report = Report{}
	return report
}

// note adds to the next report.
func (h *Host) note(more Report) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.report.Add(more)
}

func (h *Host) crashed(address string) func(output string) {
	return func(output string) { h.note(Report{Crashes: []Crash{{Provider: address, Output: output}}}) }
}
