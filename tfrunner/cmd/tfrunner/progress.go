package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

const (
	frameInterval = 100 * time.Millisecond
	maxLiveTasks  = 10 // Terraform's default parallelism
)

// A progress tells what a command is doing. On a terminal it redraws the work in flight
// below the lines that stay; elsewhere it only adds lines. It is safe for concurrent use.
type progress struct {
	out   io.Writer
	paint console.Painter
	size  func() (columns, rows int, live bool)

	warned sync.Map

	mu    sync.Mutex
	tasks []task // the step, then what is in flight within it
	drawn int    // lines of the live area on the screen
}

type task struct {
	name, doing string
	started     time.Time
}

func newProgress(out io.Writer) *progress {
	return &progress{
		out:   out,
		paint: console.PainterFor(out),
		size:  func() (int, int, bool) { return console.Size(out) },
	}
}

// step shows doing, such as "Planning", while work runs, and then how it ended.
// Nothing is live between steps, so that is when to write results.
func (p *progress) step(doing string, work func() error) error {
	started := time.Now()
	p.update(p.unlessLive(doing+"..."), nil)
	stop := p.start(doing)
	err := work()
	stop()

	outcome := p.paint.Paint(console.Green, "done")
	if err != nil {
		outcome = p.paint.Paint(console.Red, "failed")
	}
	p.update(fmt.Sprintf("%s: %s in %s", doing, outcome, elapsed(time.Since(started))), nil)
	return err
}

// start shows doing at the top of the live area, until stop is called.
func (p *progress) start(doing string) (stop func()) {
	p.update("", func() { p.tasks = []task{{doing: doing, started: time.Now()}} })
	done := make(chan struct{})
	var animation sync.WaitGroup
	animation.Go(func() { p.animate(done) })
	return func() {
		close(done)
		animation.Wait()
		p.update("", func() { p.tasks = nil })
	}
}

// rename changes what the live area says of the named work, or with "" of the whole.
func (p *progress) rename(name, doing string) {
	p.update("", func() {
		if i := slices.IndexFunc(p.tasks, func(t task) bool { return t.name == name }); i >= 0 {
			p.tasks[i].doing = doing
		}
	})
}

// aside lets write use the terminal, with the live area out of the way.
func (p *progress) aside(write func()) {
	p.update("", func() {
		io.WriteString(p.out, p.erase()) //nolint:errcheck // as in update
		write()
	})
}

// erase returns what clears the live area. The caller holds the lock.
func (p *progress) erase() string {
	drawn := p.drawn
	if p.drawn = 0; drawn == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", drawn)
}

// printf adds lines that stay.
func (p *progress) printf(format string, args ...any) {
	p.update(console.Lines(fmt.Sprintf(format, args...)), nil)
}

// warn adds a line, unless it has been shown: each plan repeats the warnings of the last.
func (p *progress) warn(message string) {
	if _, shown := p.warned.LoadOrStore(message, true); !shown {
		p.update("  "+p.paint.Paint(console.Yellow, console.Line(message)), nil)
	}
}

// begin shows that work on the named object is in flight.
func (p *progress) begin(name, doing string) {
	line := p.unlessLive(console.Line("  " + name + ": " + doing))
	p.update(line, func() { p.tasks = append(p.tasks, task{name, doing, time.Now()}) })
}

// end replaces the named object's work in flight with its outcome.
func (p *progress) end(name string, color console.Color, outcome string) {
	line := "  " + console.Line(name) + ": " + p.paint.Paint(color, console.Line(outcome))
	p.update(line, func() {
		if i := slices.IndexFunc(p.tasks, func(t task) bool { return t.name == name }); i >= 0 {
			p.tasks = slices.Delete(p.tasks, i, i+1)
		}
	})
}

// unlessLive returns a line that the live area makes needless, or "" if there is one.
func (p *progress) unlessLive(line string) string {
	if _, _, live := p.size(); live {
		return ""
	}
	return line
}

func (p *progress) animate(done <-chan struct{}) {
	frames := time.NewTicker(frameInterval)
	defer frames.Stop()
	for {
		select {
		case <-done:
			return
		case <-frames.C:
			p.update("", nil)
		}
	}
}

// update erases the live area, adds line and makes change, if there are any, and draws the area again.
func (p *progress) update(line string, change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if change != nil {
		change()
	}
	var screen strings.Builder
	screen.WriteString(p.erase())
	if line != "" {
		screen.WriteString(line + "\n")
	}
	area := p.liveArea()
	for _, line := range area {
		screen.WriteString(line + "\n")
	}
	p.drawn = len(area)
	if screen.Len() > 0 {
		io.WriteString(p.out, screen.String()) //nolint:errcheck // lost progress must not stop a destroy
	}
}

// liveArea returns lines that neither wrap nor scroll, since either would defeat erasing them.
func (p *progress) liveArea() []string {
	columns, rows, live := p.size()
	if !live || len(p.tasks) == 0 {
		return nil
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	frame := spinner[int(time.Since(p.tasks[0].started)/frameInterval)%len(spinner)]

	var lines []string
	for _, t := range p.tasks[:max(1, min(len(p.tasks), 1+maxLiveTasks, rows-1))] {
		text := fmt.Sprintf("%c %s %s", frame, t.doing, time.Since(t.started).Truncate(time.Second))
		if t.name != "" {
			text = "  " + text + "  " + t.name
		}
		lines = append(lines, p.paint.Paint(console.Cyan, console.Cut(console.Line(text), columns-1)))
	}
	return lines
}

func elapsed(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// count replaces what the running step says. Where nothing is live, it adds a line if the count is a milestone.
func (p *progress) count(doing string, milestone bool) {
	if p.rename("", doing); milestone {
		p.update(p.unlessLive(doing), nil)
	}
}

// step is [progress.step] for work that has a result.
func step[T any](p reporter, doing string, work func() (T, error)) (result T, err error) {
	err = p.step(doing, func() (err error) {
		result, err = work()
		return err
	})
	return result, err
}
