package tfvars

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Source supplies values for variables. It is a [File], [Values], [Flag] or [Env].
// Printing one shows names but no values, since it cannot know which of them are secret.
type Source interface {
	// addTo records the source's settings. Its position among the sources counts from 1.
	addTo(r *resolver, position int)
}

// File is the path of a variable file, like Terraform's -var-file. It holds JSON if its name
// ends in ".json", and HCL otherwise. A relative path starts at the working directory.
type File string

// Values gives variables Go values, which are read much as encoding/json would write them: struct
// fields follow their json tags, and nil is null, though a nil slice or map is empty. Numbers
// stay exact, those of math/big and json.Number included. A cty.Value or a [Value] is taken as it is.
//
// An undeclared variable, or an object key that the variable's type lacks, is an error.
type Values map[string]any

// Flag is "name=text", the argument of Terraform's -var. The text is taken literally if the
// variable is a string, number or bool or has no type, and is otherwise parsed as HCL.
type Flag string

// Env holds environment variables, of which those named TF_VAR_name count. Their text is read
// like that of a [Flag]. Wherever it stands among the sources, an Env ranks just above the
// process's environment, and so below every file.
type Env map[string]string

const envPrefix = "TF_VAR_"

// Format prints the names alone.
func (v Values) Format(f fmt.State, _ rune) { fmt.Fprint(f, "Values", slices.Sorted(maps.Keys(v))) }

// Format prints the names alone.
func (e Env) Format(f fmt.State, _ rune) { fmt.Fprint(f, "Env", slices.Sorted(maps.Keys(e))) }

// Format prints the name alone.
func (arg Flag) Format(f fmt.State, _ rune) {
	name, _, ok := strings.Cut(string(arg), "=")
	if !ok {
		name = ""
	}
	fmt.Fprint(f, "Flag", []string{name})
}

// A Layer is a kind of place that a value can come from.
type Layer string

// The layers.
const (
	FromDefault Layer = "default"
	FromInputs  Layer = "Terragrunt inputs"
	FromEnv     Layer = "env"
	FromFile    Layer = "file"
	FromValues  Layer = "Values"
	FromFlag    Layer = "-var"
)

// An Origin is the place where a value was set, or where a mistake was made.
type Origin struct {
	Layer    Layer  // empty for a place in the module other than a default
	File     string // of a default, a variable file or a declaration
	Line     int    // in File; 0 for the file as a whole
	EnvName  string // such as TF_VAR_region
	Position int    // among the sources, from 1; 0 for what Terraform loads by itself
}

// String gives the origin in a few words, such as "prod.tfvars:3" or "-var (source 2)".
func (o Origin) String() string {
	place := o.File
	if o.Line > 0 {
		place = fmt.Sprintf("%s:%d", o.File, o.Line)
	}
	switch {
	case o.Layer == FromDefault, o.Layer == FromInputs:
		return fmt.Sprintf("%s (%s)", o.Layer, place)
	case o.Layer == FromEnv && o.Position == 0:
		return "env " + o.EnvName
	case o.Layer == FromEnv:
		return fmt.Sprintf("env %s (source %d)", o.EnvName, o.Position)
	case o.File == "" && o.Position > 0:
		return fmt.Sprintf("%s (source %d)", o.Layer, o.Position)
	}
	return place
}
