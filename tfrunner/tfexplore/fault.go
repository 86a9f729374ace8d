package tfexplore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A fault is one error of a plan, or one failure of a check.
type fault struct {
	cause
	summary, detail, address string
	mockAdvice               string // a part of detail
}

// A cause is what the faults of one kind have in common.
type cause struct {
	kind  inputs.FaultKind
	file  string
	line  int
	topic string // the summary, without values

	warning bool // of a rule that fails nothing
}

// faultsOf returns the errors of a failed plan, one for each cause, in an order that does not vary.
func faultsOf(failed *tfrunner.Error) (faults []fault) {
	for _, d := range failed.Diagnostics {
		if d.Severity != tfrunner.SeverityError {
			continue
		}
		f := fault{cause{inputs.KindOf(d.Summary, d.Detail), d.File, d.Line, inputs.Topic(d.Summary), false}, d.Summary, d.Detail, d.Address, d.MockAdvice}
		if f.kind == inputs.Rejection || failed.Command == "load" {
			f.kind = inputs.Rejection
			if file, line, found := forecast.ValidationIn(d.Detail); found {
				f.file, f.line = file, line
			}
		}
		faults = append(faults, f)
	}
	return distinct(faults)
}

func distinct(faults []fault) []fault {
	order := func(f fault) string {
		return fmt.Sprintf("%s\x00%09d\x00%s\x00%s\x00%s", f.file, f.line, f.topic, f.address, f.detail)
	}
	slices.SortFunc(faults, func(a, b fault) int { return strings.Compare(order(a), order(b)) })
	return slices.CompactFunc(faults, func(a, b fault) bool { return a.cause == b.cause })
}

// rejections returns the faults with which the module itself turned the input down.
func (o outcome) rejections() []fault {
	return slices.DeleteFunc(slices.Clone(o.faults), func(f fault) bool { return f.kind != inputs.Rejection })
}

// find returns the fault that has a cause. An input that the module rejects has no other faults that count.
func (o outcome) find(c cause) (fault, bool) {
	i := slices.IndexFunc(o.faults, func(f fault) bool { return f.cause == c })
	if i < 0 || c.kind != inputs.Rejection && len(o.rejections()) > 0 {
		return fault{}, false
	}
	return o.faults[i], true
}

// check runs the caller's checks and rules.
func (e *explorer) check(plan *tfplan.Plan) (faults []fault) {
	for i, check := range e.Checks {
		err := plan.Check(check)
		if errors.Is(err, tfplan.ErrNoMatch) {
			err = fmt.Errorf("%w\nIf it need not match, use expect.Resources(pattern).Optional().", err) //nolint:revive,staticcheck // it is advice, not a cause
		}
		faults = append(faults, e.split(fmt.Sprintf("Check %d failed", i+1), err)...)
	}
	if e.Rules != nil {
		for _, result := range e.Rules.Results(plan) {
			faults = append(faults, e.split(fmt.Sprintf("Rule %q failed", result.Name), result.Err)...)
			for _, f := range e.split(fmt.Sprintf("Rule %q warns", result.Name), result.Warning) {
				f.warning = true
				faults = append(faults, f)
			}
		}
	}
	return distinct(faults)
}

// split returns a fault for each line of err that starts with an address, since each block is a cause of its own.
func (e *explorer) split(summary string, err error) (faults []fault) {
	if err == nil {
		return nil
	}
	for line := range strings.Lines(err.Error()) {
		subject, _, _ := strings.Cut(line, ": ")
		address, notOne := tfaddr.Parse(subject)
		if notOne != nil && len(faults) > 0 {
			faults[len(faults)-1].detail += line
			continue
		}
		f := fault{summary: summary, detail: line}
		if notOne == nil {
			f.address = subject
			block := address.Block().String() // its site comes before those nested in it
			if i := slices.IndexFunc(e.config.Sites, func(s *forecast.Site) bool { return s.Address() == block }); i >= 0 {
				f.file, f.line = e.config.File(e.config.Sites[i]), e.config.Sites[i].DefRange.Start.Line
			}
		}
		f.kind, f.topic = inputs.FailedCheck, summary
		faults = append(faults, f)
	}
	if len(faults) == 0 { // an error may have no text
		return []fault{{cause: cause{kind: inputs.FailedCheck, topic: summary}, summary: summary}}
	}
	return faults
}
