package tfplan

import "errors"

// ErrErrored is the failure of any check on a plan whose planning failed.
var ErrErrored = errors.New("planning failed, so the plan is partial and passes no check")

// Check returns why a plan is not as it should be, or nil. Package expect holds
// ready-made checks, and any function of this type is one too.
type Check func(*Plan) error

// Check runs every check and returns their failures, joined, with the plan's
// secrets masked. An errored plan fails with [ErrErrored].
func (p *Plan) Check(checks ...Check) error {
	switch {
	case p == nil || p.content == nil:
		return errors.New("there is no plan to check")
	case p.Errored:
		return ErrErrored
	}
	var failures []error
	for _, check := range checks {
		if check == nil {
			failures = append(failures, errors.New("a check is nil"))
		} else if err := check(p); err != nil {
			failures = append(failures, p.MaskError(err))
		}
	}
	return errors.Join(failures...)
}

// MaskError is [Plan.Mask] for the text of an error. [errors.Is] and [errors.As] still find its causes.
func (p *Plan) MaskError(err error) error { return &maskedError{err, p.parsed().doc.secrets} }

// maskedError hides secrets in the text of an error. It lets errors.Is and
// errors.As through, but has no Unwrap: that would show the text in clear to
// whatever prints a chain of causes.
type maskedError struct {
	cause   error
	secrets *secrets
}

func (e *maskedError) Error() string        { return e.secrets.mask(e.cause.Error()) }
func (e *maskedError) Is(target error) bool { return errors.Is(e.cause, target) }
func (e *maskedError) As(target any) bool   { return errors.As(e.cause, target) }

// Status is the outcome of a condition in the configuration.
type Status string

// The statuses that Terraform reports.
const (
	StatusPass    Status = "pass"
	StatusFail    Status = "fail"
	StatusError   Status = "error"   // the condition could not be evaluated
	StatusUnknown Status = "unknown" // it will be decided during apply
)

// CheckResult is Terraform's verdict on a check block, or on the conditions of
// one resource instance, output or variable. Secrets in it are masked.
type CheckResult struct {
	Address  string   `json:"address"` // such as check.health or aws_instance.web[0]
	Status   Status   `json:"status"`
	Problems []string `json:"problems,omitempty"` // the error_message of each failed condition
	// OnlyWarns means that it is of a check block. Any other condition stops a plan or an apply if it fails.
	OnlyWarns bool `json:"-"`
	// Guess, if set, says which of a mock's made-up values decided it. Such a pass is given as [StatusUnknown].
	Guess string `json:"guess,omitempty"`
}

// CheckResults returns the results of the configuration's own checks. Terraform
// only warns about a failed check block, so the plan may still be applied.
func (p *Plan) CheckResults() []CheckResult {
	var results []CheckResult
	for _, w := range p.parsed().checks {
		result := CheckResult{Address: p.Mask(w.Address.Display), Status: Status(w.Status), OnlyWarns: w.Address.Kind == "check"}
		if record := p.doc.madeUp; record != nil {
			if result.Guess = record.conditions[result.Address]; result.Guess != "" && result.Status == StatusPass {
				result.Status = StatusUnknown
			}
		}
		for _, problem := range w.Problems {
			result.Problems = append(result.Problems, p.Mask(problem.Message))
		}
		results = append(results, result)
	}
	return results
}
