package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

type junitReport struct {
	XMLName  xml.Name     `xml:"testsuites"`
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Suites   []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Summary string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (r *Report) writeJUnit(out io.Writer) error {
	doc := junitReport{Name: console.Line(r.title())}
	doc.add("checks", r.checks())
	if conditions := r.conditions(); len(conditions) > 0 {
		doc.add("conditions", conditions)
	}
	fmt.Fprint(out, xml.Header)
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	if err := encoder.Encode(doc); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out)
	return err
}

func (doc *junitReport) add(name string, verdicts []verdict) {
	suite := junitSuite{Name: doc.Name + " " + name, Tests: len(verdicts)}
	for _, v := range verdicts {
		c := junitCase{Name: console.Line(v.Name), Class: suite.Name}
		switch {
		case v.failed():
			text := console.Lines(v.Message)
			summary, _, _ := strings.Cut(text, "\n")
			c.Failure = &junitMessage{summary, text}
			suite.Failures++
		case v.Status == tfplan.StatusUnknown:
			c.Skipped = &junitMessage{Summary: "not known until apply"}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	doc.Tests += suite.Tests
	doc.Failures += suite.Failures
	doc.Suites = append(doc.Suites, suite)
}
