package inputs

import (
	"regexp"
)

// A FaultKind tells who objected to an input, and to what.
type FaultKind int

// The kinds of fault.
const (
	Rejection   FaultKind = iota // the module's own validation or condition said no
	Evaluation                   // an expression failed
	Combination                  // a provider wants an argument that is missing, or one fewer
	BadValue                     // a provider objects for some other reason, or a string does not convert
	FailedCheck                  // it planned, and the plan is at fault
)

var (
	rejectionSummary  = regexp.MustCompile(`^Invalid value for variable$|(pre|post)condition failed$`)
	evaluationSummary = regexp.MustCompile(`(?i)^(Invalid (index|function argument|operand|count argument|for_each argument|for_each set|` +
		`dynamic for_each value|template interpolation value|'for' condition|object key|expanding argument value|value for input variable|` +
		`condition result|validation result|variable validation result|error message|value for module argument)|Error in function call|` +
		`Attempt to (get attribute from|index) null value|Unsupported attribute|Null (condition|value as key)|Condition is null|Operation failed|` +
		`Inconsistent conditional result types|Incorrect (condition|key|attribute value) type|Iteration over|Duplicate object key|Splat of null value|` +
		`Missing map element|Output refers to sensitive values|Required variable not set)`)
	miswrittenSummary = regexp.MustCompile(`^(Reference to |Invalid reference|Unknown variable|Call to unknown function|(Not enough|Too many) function arguments|` +
		`Missing resource instance key|Unexpected resource instance key)`)
	combinationSummary = regexp.MustCompile(`(?i)^(Missing (required|attribute configuration)|Missing configuration for required|Conflicting configuration|` +
		`Invalid (combination of arguments|attribute combination)|(Insufficient|Too many) \w+ blocks|(Not enough|Too many) list items)`)
	wrongType      = regexp.MustCompile(`a (number|bool) is required`)
	valueInSummary = regexp.MustCompile(`"[^"]*"|\d+|, got .*`)
)

// KindOf returns the kind of one of Terraform's errors.
func KindOf(summary, detail string) FaultKind {
	switch {
	case rejectionSummary.MatchString(summary):
		return Rejection
	case IsMiswritten(summary), evaluationSummary.MatchString(summary) && !wrongType.MatchString(detail):
		return Evaluation
	case combinationSummary.MatchString(summary):
		return Combination
	}
	return BadValue
}

// IsMiswritten reports whether an error is in how an expression is written, so that every input that reaches it fails.
func IsMiswritten(summary string) bool { return miswrittenSummary.MatchString(summary) }

// IsProviders reports whether an error in a provider's block is the provider's objection, and no failure to evaluate the block.
func IsProviders(kind FaultKind, summary, detail string) bool {
	return kind == Combination || kind == BadValue && !evaluationSummary.MatchString(summary) && !wrongType.MatchString(detail)
}

// Topic returns an error's summary without the values in it.
func Topic(summary string) string { return valueInSummary.ReplaceAllString(summary, "") }
