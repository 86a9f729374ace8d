package main

import (
	"fmt"
	"io"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

// The limits on the warnings in a job's summary.
const maxWarnings, maxWarningWidth = 5, 200

// A reporter is told how the work on one directory goes. It is a [*progress], or among many directories a [*jobProgress].
type reporter interface {
	step(doing string, work func() error) error
	event(tfrunner.Event)
	printf(format string, args ...any)
}

// A jobProgress gives a job one line of the progress that all share. Its warnings and notes stay with its output.
type jobProgress struct {
	dir          string
	shared       *progress
	out, summary io.Writer
	warned       map[string]bool
}

func (p *jobProgress) step(doing string, work func() error) error {
	p.shared.rename(p.dir, doing)
	return work()
}

func (p *jobProgress) printf(format string, args ...any) {
	fmt.Fprintln(io.MultiWriter(p.out, p.summary), console.Lines(fmt.Sprintf(format, args...)))
}

func (p *jobProgress) event(e tfrunner.Event) {
	switch {
	case isSlow(e):
		p.shared.update(p.shared.unlessLive("  "+console.Line(p.dir+": "+e.Message)), nil)
	case isWarning(e) && !p.warned[e.Message]:
		if p.warned == nil {
			p.warned = map[string]bool{}
		}
		p.warned[e.Message] = true
		fmt.Fprintln(p.out, console.Lines(e.Message))
		if len(p.warned) <= maxWarnings {
			fmt.Fprintln(p.summary, console.Cut(console.Line(e.Message), maxWarningWidth))
		} else if len(p.warned) == maxWarnings+1 {
			fmt.Fprintln(p.summary, "There are more warnings, which -v shows.")
		}
	}
}
