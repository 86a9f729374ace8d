package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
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

// A Report is a plan and the results of checking it. It needs a Plan, a PlanErr or an Apply.
type Report struct {
	Plan    *tfplan.Plan
	Title   string   // such as "production"
	Results []Result // with none, the report says that it has no gate
	Gated   bool     // unless this is set: there is a gate, but none of its checks is about this plan

	// PlanErr is why planning failed, or why the plan could not be read. Terraform does not
	// save that in a plan. The report shows it as the cause, and fails.
	PlanErr error

	// Apply makes this the report of an apply of the plan. Plan is nil if that was refused before it was read.
	Apply *Apply
}

// A Result is the outcome of one named check or rule.
type Result = rules.Result

// Check runs checks on the plan, and adds their outcome to the results under one name.
func (r *Report) Check(name string, checks ...tfplan.Check) {
	r.Results = append(r.Results, Result{Name: name, Err: r.Plan.Check(checks...)})
}

// Err returns the failures among the results, joined. A plan whose planning failed
// is a failure even if nothing was checked.
func (r *Report) Err() error { return errors.Join(r.failures()...) }

func (r *Report) failures() []error {
	var failures []error
	for _, result := range r.results() {
		if result.Err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.Plan.Mask(result.Name), r.Plan.MaskError(result.Err)))
		}
	}
	return failures
}

// planningCheck names the result that a failed plan gets, whatever else was checked.
const planningCheck = "planning succeeds"

func (r *Report) results() []Result {
	if r.Apply != nil {
		return append([]Result{{Name: applyCheck, Err: r.Apply.Err}}, r.Results...)
	}
	if err := r.planningErr(); err != nil {
		return append([]Result{{Name: planningCheck, Err: err}}, r.Results...)
	}
	return r.Results
}

// planningErr returns why planning failed, as far as that is known, or nil if it did not.
func (r *Report) planningErr() error {
	if r.PlanErr != nil || r.Apply != nil {
		return r.PlanErr
	}
	err := r.Plan.Check()
	if !errors.Is(err, tfplan.ErrErrored) {
		return err
	}
	var causes []string
	for _, v := range conditions(r.Plan) {
		if v.stopsPlanning() {
			causes = append(causes, strings.TrimSuffix(v.Name+": "+v.Message, ": "))
		}
	}
	if len(causes) == 0 {
		return fmt.Errorf("%w\nThe plan does not record the cause. Terraform printed it while planning", err)
	}
	return fmt.Errorf("%w\n%s", err, strings.Join(causes, "\n"))
}

// Write writes the changes and the results as [Text], [Markdown], [JSON], [JUnit] or [HTML].
// The other formats can only hold the graph, and are written as by [Report.WriteGraph].
func (r *Report) Write(w io.Writer, format Format) error {
	return (&Set{Reports: []*Report{r}}).Write(w, format)
}

// WriteGraph writes the plan's dependency graph as a [Text] tree, [JSON], [Mermaid], [DOT] or [SVG].
// An incomplete graph says so; see [tfplan.Sources].
func (r *Report) WriteGraph(w io.Writer, format Format) error {
	return (&Set{Reports: []*Report{r}}).write(w, format, (*document).writeGraph)
}

// write buffers w, which spares each format the checking of its writes: a bufio.Writer keeps its first error.
func (s *Set) write(w io.Writer, format Format, write func(*document, terminal, Format) error) error {
	out := bufio.NewWriterSize(w, 64<<10)
	doc, err := newDocument(s)
	if err == nil {
		err = write(doc, terminal{out, console.PainterFor(w)}, format)
	}
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}

func (doc *document) write(t terminal, format Format) error {
	switch format {
	case Text:
		doc.writeText(t)
	case Markdown:
		doc.writeMarkdown(t.out)
	case JSON:
		return doc.writeJSON(t.out)
	case JUnit:
		return doc.writeJUnit(t.out)
	case HTML:
		return doc.writeHTML(t.out)
	case Mermaid, DOT, SVG:
		return doc.writeGraph(t, format)
	default:
		return fmt.Errorf("there is no format %q", format)
	}
	return nil
}

func (doc *document) writeGraph(t terminal, format Format) error {
	d, err := newDiagram(doc.plans, format)
	if err != nil {
		return err
	}
	switch format {
	case Text:
		d.writeTree(t)
	case JSON:
		return d.writeJSON(t.out)
	case Mermaid:
		d.writeMermaid(t.out)
	case DOT:
		d.writeDOT(t.out)
	case SVG:
		d.writeSVG(t.out)
	default:
		return fmt.Errorf("a graph has no format %q", format)
	}
	return nil
}
