package tfvars

import "github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"

// A Set holds a module's resolved variables. It never changes, and is safe for concurrent use.
type Set vars.Set

func (s *Set) resolved() *vars.Set { return (*vars.Set)(s) }

// Variables returns the variables, sorted by name.
func (s *Set) Variables() []Variable { return s.resolved().Variables() }

// Variable returns the variable of that name, and whether there is one.
func (s *Set) Variable(name string) (Variable, bool) { return s.resolved().Variable(name) }

// Warnings returns the mistakes that do not stop Terraform, such as a misspelt name in a file.
func (s *Set) Warnings() []Problem { return s.resolved().Warnings() }

// Secrets returns, in clear, the text to keep out of logs: every string and number
// given for a sensitive or ephemeral variable, in the layers that lost too.
func (s *Set) Secrets() []string { return s.resolved().Secrets() }

// Reveal returns a copy of the set whose values print and marshal in clear.
func (s *Set) Reveal() *Set { return (*Set)(s.resolved().Reveal()) }

// Render returns one variable file, sorted by name, that stands in for every layer. It holds secrets in
// clear. Values are as they were given, for Terraform to convert, and defaults are left to the module.
func (s *Set) Render(format Format) []byte { return s.resolved().Render(format) }

// String gives a table of each variable's value and origin, and below it what it shadowed.
// Long values are cut short; [Set.MarshalJSON] gives them whole.
func (s *Set) String() string { return s.resolved().String() }

// MarshalJSON explains the set, as an object with a member for each variable:
//
//	{"port": {"value": 443, "origin": "prod.tfvars:2", "type": "number", "sensitive": false,
//	          "ephemeral": false, "shadowed": [{"value": 80, "origin": "default (main.tf:3)"}]}}
func (s *Set) MarshalJSON() ([]byte, error) { return s.resolved().MarshalJSON() }

// A Variable is one input variable, with its value and the reason for it. Its fields:
//
//	Name, Description    string
//	Type                 string     // as a type constraint, such as "list(string)"; "any" if none is declared
//	Sensitive, Ephemeral bool
//	Value                Value      // as the module sees it: converted, and with optional attributes filled in
//	Origin               Origin     // of Value
//	Shadowed             []Shadowed // the settings that lost, from the highest precedence to the lowest
type Variable = vars.Variable

// Shadowed is a setting that lost to another. It has an Origin, and a Value as it was given: with
// no conversion, and the text itself if that does not parse.
type Shadowed = vars.Shadowed

// A Value is the value of a variable. It prints as HCL and marshals as JSON, and either way hides the value
// of a sensitive or ephemeral variable, and any copy of one within its strings. The zero Value is null.
//
// The method Decode(into any) error stores it as encoding/json would, even if it is secret.
// A number that is stored in an interface becomes a json.Number, and so stays exact.
type Value = vars.Value

// A Format is the syntax of a variable file.
type Format = vars.Format

// The formats.
const (
	HCL  = vars.HCL  // .tfvars
	JSON = vars.JSON // .tfvars.json
)
