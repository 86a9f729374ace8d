// Package junit writes the JUnit XML that CI systems read.
package junit

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

// A Status is how a test case ended.
type Status int

// The statuses.
const (
	Passed  Status = iota
	Failed         // it ran, and found a fault
	Errored        // it could not run to its end
	Skipped
)

// A Case is one test. The caller masks its secrets.
type Case struct {
	Name    string
	Status  Status
	Message string // why it did not pass; the first line is the summary
	Time    time.Duration
	File    string // where it is defined, if that is known
	Line    int
}

// A Suite is a named list of cases. Its name is also their class name.
type Suite struct {
	Name  string
	Cases []Case
	Time  time.Duration // by default, the sum of its cases' times
}

// Write writes the suites as one document. Suites with no cases are left out. If that leaves
// nothing, it writes one skipped case, because Jenkins fails a build whose report has none.
func Write(w io.Writer, name string, suites []Suite) error {
	suites = slices.DeleteFunc(slices.Clone(suites), func(s Suite) bool { return len(s.Cases) == 0 })
	if len(suites) == 0 {
		suites = []Suite{{Name: name, Cases: []Case{{Name: "no tests", Status: Skipped, Message: "There was nothing to run."}}}}
	}
	doc := xmlDocument{totals: totals{Name: console.Line(name)}}
	for _, s := range suites {
		suite := newSuite(s)
		doc.Tests += suite.Tests
		doc.Failures += suite.Failures
		doc.Errors += suite.Errors
		doc.Time += suite.Time
		doc.Suites = append(doc.Suites, suite)
	}
	text, err := xml.MarshalIndent(doc, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

func newSuite(s Suite) xmlSuite {
	suite := xmlSuite{totals: totals{Name: console.Line(s.Name), Tests: len(s.Cases)}}
	for _, c := range s.Cases {
		x := xmlCase{Name: console.Line(c.Name), Class: suite.Name, File: console.Line(c.File), Line: c.Line, Time: seconds(c.Time)}
		text := console.Lines(c.Message)
		summary, _, _ := strings.Cut(text, "\n")
		switch c.Status {
		case Failed:
			x.Failure = &xmlMessage{summary, text}
			suite.Failures++
		case Errored:
			x.Error = &xmlMessage{summary, text}
			suite.Errors++
		case Skipped:
			x.Skipped = &xmlMessage{summary, text}
			suite.Skipped++
		}
		suite.Time += x.Time
		suite.Cases = append(suite.Cases, x)
	}
	suite.Time = cmp.Or(seconds(s.Time), suite.Time)
	return suite
}

type totals struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr,omitempty"`
}

type xmlDocument struct {
	XMLName xml.Name `xml:"testsuites"`
	totals
	Suites []xmlSuite `xml:"testsuite"`
}

type xmlSuite struct {
	totals
	Skipped int       `xml:"skipped,attr"`
	Cases   []xmlCase `xml:"testcase"`
}

type xmlCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	File    string      `xml:"file,attr,omitempty"`
	Line    int         `xml:"line,attr,omitempty"`
	Time    seconds     `xml:"time,attr,omitempty"`
	Failure *xmlMessage `xml:"failure"`
	Error   *xmlMessage `xml:"error"`
	Skipped *xmlMessage `xml:"skipped"`
}

type xmlMessage struct {
	Summary string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type seconds time.Duration

// MarshalText writes three decimals, which is the most that JUnit's schema allows.
func (s seconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, time.Duration(s).Seconds(), 'f', 3, 64), nil
}
