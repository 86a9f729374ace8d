package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Format is a way to write a report or a graph.
type Format string

// The formats.
const (
	Text     Format = "text"     // in colour only on a terminal, and not under NO_COLOR
	Markdown Format = "markdown" // a pull request comment, cut to fit 65,536 characters
	JSON     Format = "json"
	JUnit    Format = "junit" // the check results alone
	HTML     Format = "html"  // one page with the graph in it, which needs no network
	Mermaid  Format = "mermaid"
	DOT      Format = "dot"
	SVG      Format = "svg"
)

// A Report is a plan and the results of checking it. Only Plan is required.
type Report struct {
	Plan    *tfplan.Plan
	Title   string // such as "production"
	Results []Result
}

// A Result is the outcome of one named check.
type Result struct {
	Name string
	Err  error // nil if the check passed
}

// Check runs checks on the plan, and adds their outcome to the results under one name.
func (r *Report) Check(name string, checks ...tfplan.Check) {
	r.Results = append(r.Results, Result{Name: name, Err: r.Plan.Check(checks...)})
}

// Err returns the failures among the results, joined. A plan whose planning failed
// is a failure even if nothing was checked.
func (r *Report) Err() error {
	var failures []error
	for _, result := range r.results() {
		if result.Err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.Plan.Mask(result.Name), result.Err))
		}
	}
	return errors.Join(failures...)
}

func (r *Report) results() []Result {
	if err := r.Plan.Check(); err != nil {
		return append([]Result{{Name: "planning succeeds", Err: err}}, r.Results...)
	}
	return r.Results
}

// Write writes the changes and the results as [Text], [Markdown], [JSON], [JUnit] or [HTML].
// The other formats can only hold the graph, and are written as by [Report.WriteGraph].
func (r *Report) Write(w io.Writer, format Format) error {
	return r.buffered(w, func(out *bufio.Writer) error {
		switch format {
		case Text:
			r.writeText(out, console.PainterFor(w))
		case Markdown:
			r.writeMarkdown(out)
		case JSON:
			return r.writeJSON(out)
		case JUnit:
			return r.writeJUnit(out)
		case HTML:
			return r.writeHTML(out)
		case Mermaid, DOT, SVG:
			return r.WriteGraph(out, format)
		default:
			return fmt.Errorf("there is no format %q", format)
		}
		return nil
	})
}

// WriteGraph writes the plan's dependency graph as a [Text] tree, [JSON], [Mermaid], [DOT] or [SVG].
// An incomplete graph says so; see [tfplan.Sources].
func (r *Report) WriteGraph(w io.Writer, format Format) error {
	return r.buffered(w, func(out *bufio.Writer) error {
		d, err := newDiagram(r.Plan, format)
		if err != nil {
			return err
		}
		switch format {
		case Text:
			d.writeTree(out, console.PainterFor(w))
		case JSON:
			return d.writeJSON(out)
		case Mermaid:
			d.writeMermaid(out)
		case DOT:
			d.writeDOT(out)
		case SVG:
			d.writeSVG(out)
		default:
			return fmt.Errorf("a graph has no format %q", format)
		}
		return nil
	})
}

// buffered spares each format the checking of its writes: a bufio.Writer keeps its first error.
func (r *Report) buffered(w io.Writer, write func(*bufio.Writer) error) error {
	if r.Plan == nil {
		return errors.New("write the report: it has no plan")
	}
	out := bufio.NewWriterSize(w, 64<<10)
	err := write(out)
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}
