package report

import (
	"bufio"
	_ "embed" // the page
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/junit"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfupgrade"
)

//go:embed page/upgrade.html
var upgradeTemplate string

// An Upgrade is what a release does to the callers of one module or of several.
type Upgrade struct {
	Results []*tfupgrade.Result
	// RunErr is why the check did not run to its end. The report shows it, and fails.
	RunErr error
}

// Err returns the failures of the releases that do not pass, joined.
func (u *Upgrade) Err() error {
	errs := []error{u.RunErr}
	for _, r := range u.Results {
		if err := r.Err(); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", console.Line(r.Module), err))
		}
	}
	return errors.Join(errs...)
}

// Write writes the results as [Text], [Markdown], [JSON], [JUnit] or [HTML].
func (u *Upgrade) Write(w io.Writer, format Format) (err error) {
	out := bufio.NewWriter(w)
	switch format {
	case Text:
		u.writeText(out, console.PainterFor(w))
	case Markdown:
		u.writeMarkdown(out)
	case JSON:
		err = encodeJSON(out, struct {
			Passed  bool                `json:"passed"`
			Verdict tfupgrade.Verdict   `json:"verdict"`
			Error   string              `json:"error,omitempty"`
			Modules []*tfupgrade.Result `json:"modules"`
		}{u.Err() == nil, u.verdict(), u.problem(), u.Results})
	case JUnit:
		err = u.writeJUnit(out)
	case HTML:
		err = u.writeHTML(out)
	default:
		err = fmt.Errorf("an upgrade has no format %q", format)
	}
	if err = errors.Join(err, out.Flush()); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}

// verdict returns the gravest of the verdicts.
func (u *Upgrade) verdict() tfupgrade.Verdict {
	for _, v := range []tfupgrade.Verdict{tfupgrade.Major, tfupgrade.CannotTell, tfupgrade.Minor} {
		if v == tfupgrade.CannotTell && u.RunErr != nil || slices.ContainsFunc(u.Results, func(r *tfupgrade.Result) bool { return r.Verdict == v }) {
			return v
		}
	}
	return tfupgrade.Patch
}

func (u *Upgrade) problem() string {
	if u.RunErr == nil {
		return ""
	}
	return console.Lines(u.RunErr.Error())
}

// An upgradeList is one of a result's lists, as every format for people shows it.
type upgradeList struct {
	Heading, Badge string
	Level          level
	Fails          bool
	Items          []upgradeItem
}

// An upgradeItem is a finding or a caller.
type upgradeItem struct{ Subject, Summary, Body string }

func (item upgradeItem) heading() string { return strings.TrimSpace(item.Subject + " " + item.Summary) }

func upgradeLists(r *tfupgrade.Result) []upgradeList {
	findings := func(all []tfupgrade.Finding) (items []upgradeItem) {
		for _, f := range all {
			_, body, _ := strings.Cut(f.String(), "\n  ")
			items = append(items, upgradeItem{console.Line(f.Subject), console.Line(f.Summary), strings.ReplaceAll(body, "\n  ", "\n")})
		}
		return items
	}
	callers := func(all []tfupgrade.Caller) (items []upgradeItem) {
		for _, c := range all {
			items = append(items, upgradeItem{Summary: console.Cut(c.String(), 400)})
		}
		return items
	}
	tried := callers(filter(r.Callers, func(c tfupgrade.Caller) bool { return c.Name != tfupgrade.Generated }))
	if generated := len(r.Callers) - len(tried); generated > 0 {
		tried = append(tried, upgradeItem{Summary: console.Count(generated, "generated input")})
	}
	return slices.DeleteFunc([]upgradeList{
		{"Breaking changes", "break", levelFailed, r.Allowed != tfupgrade.Major, findings(r.Breaks)},
		{"Broken rules", "fail", levelFailed, true, findings(r.Violations)},
		{"Cannot tell", "doubt", levelWarning, r.Verdict == tfupgrade.CannotTell || r.Allowed != tfupgrade.Major, findings(r.Doubts)},
		{"Warnings", "warning", levelWarning, false, findings(r.Warnings)},
		{"Safe changes", "safe", levelPassed, r.Allowed == tfupgrade.Patch, findings(r.Changes)},
		{"Callers that fail on the old release too", "skipped", levelNoGate, false, callers(r.Skipped)},
		{"Callers that the verdict rests on", "caller", levelNoGate, false, tried},
	}, func(l upgradeList) bool { return len(l.Items) == 0 })
}

func (u *Upgrade) writeText(out io.Writer, paint console.Painter) {
	for i, r := range u.Results {
		if i > 0 {
			fmt.Fprintln(out)
		}
		for _, list := range upgradeLists(r) {
			fmt.Fprintln(out, paint.Paint(levelColors[list.Level], list.Heading+":"))
			for _, item := range list.Items {
				fmt.Fprintln(out, "  "+item.heading())
				for line := range strings.Lines(item.Body) {
					fmt.Fprintln(out, strings.TrimRight("      "+line, " \n"))
				}
			}
			fmt.Fprintln(out)
		}
		outcome := paint.Paint(console.Green, "PASS")
		if r.Err() != nil {
			outcome = paint.Paint(console.Red, "FAIL")
		}
		fmt.Fprintf(out, "%s %s: %s\n", outcome, console.Line(r.Module), paint.Paint(console.Bold, r.String()))
	}
	if u.RunErr != nil {
		fmt.Fprintln(out, "The check did not finish:", u.problem())
	}
}

func (u *Upgrade) writeMarkdown(out io.Writer) {
	c := &comment{limit: commentLimit - commentReserve}
	fmt.Fprintf(c, "## Upgrade: %s\n\n", u.verdict())
	if u.RunErr != nil {
		fmt.Fprintf(c, "> [!CAUTION]\n> The check did not finish: %s\n\n", codeSpan(u.RunErr.Error()))
	}
	var all []upgradeList
	entries := map[string][]entry{}
	for _, r := range u.Results {
		icon, name := levelIcons[levelPassed], ""
		if r.Err() != nil {
			icon = levelIcons[levelFailed]
		}
		if len(u.Results) > 1 {
			name = r.Module
		}
		if c.room() > commentLimit/2 {
			fmt.Fprintf(c, "- %s %s: %s\n", icon, codeSpan(r.Module), codeSpan(r.String()))
		}
		for _, list := range upgradeLists(r) {
			if entries[list.Heading] == nil {
				all = append(all, list)
			}
			entries[list.Heading] = append(entries[list.Heading], entriesOf(name, list.Items, func(item upgradeItem) []string {
				pieces := []string{map[level]string{levelFailed: "-", levelWarning: "!", levelPassed: "+", levelNoGate: "#"}[list.Level] + " " + shortLine(item.heading()) + "\n"}
				for line := range strings.Lines(item.Body) { // no line that is set in by four can end the block
					pieces = append(pieces, "    "+shortLine(strings.TrimSuffix(line, "\n"))+"\n")
				}
				return pieces
			})...)
		}
	}
	urgency := []level{levelFailed, levelWarning, levelPassed, levelNoGate}
	slices.SortStableFunc(all, func(a, b upgradeList) int { return slices.Index(urgency, a.Level) - slices.Index(urgency, b.Level) })
	for _, list := range all {
		f := diffList(list.Heading)
		if list.Level == levelNoGate {
			f = f.folded()
		}
		c.list(f, c.room()*2/3, entries[list.Heading])
	}
	fmt.Fprint(out, c.String())
}

func (u *Upgrade) writeJUnit(out io.Writer) error {
	var suites []junit.Suite
	for _, r := range u.Results {
		suite := junit.Suite{Name: r.Module, Cases: []junit.Case{{Name: "the verdict is allowed"}}}
		if err := r.Err(); err != nil {
			suite.Cases[0].Status, suite.Cases[0].Message = junit.Failed, err.Error()
		}
		for _, list := range upgradeLists(r) {
			for _, item := range list.Items {
				c := junit.Case{Name: item.heading(), Message: item.heading() + "\n" + item.Body}
				switch {
				case list.Fails:
					c.Status = junit.Failed
				case list.Badge == "caller":
					continue
				case list.Level != levelPassed:
					c.Status = junit.Skipped
				}
				suite.Cases = append(suite.Cases, c)
			}
		}
		suites = append(suites, suite)
	}
	if u.RunErr != nil {
		suites = append(suites, junit.Suite{Name: "upgrade", Cases: []junit.Case{{Name: "the check finishes", Status: junit.Errored, Message: u.problem()}}})
	}
	return junit.Write(out, "upgrade", suites)
}

func (u *Upgrade) writeHTML(out io.Writer) error {
	levelOf := func(err error) level {
		if err != nil {
			return levelFailed
		}
		return levelPassed
	}
	t, err := template.New("page").Funcs(template.FuncMap{"lists": upgradeLists, "line": console.Line, "level": func(r *tfupgrade.Result) level { return levelOf(r.Err()) }}).Parse(upgradeTemplate)
	if err != nil {
		return err
	}
	return t.Execute(out, struct {
		Verdict tfupgrade.Verdict
		Level   level
		Problem string
		Results []*tfupgrade.Result
		Style   template.CSS
	}{u.verdict(), levelOf(u.Err()), u.problem(), u.Results, template.CSS(pageStyle)})
}
