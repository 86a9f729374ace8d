package vars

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

// File is the path of a variable file.
type File string

// Values holds Go values, by the variable's name.
type Values map[string]any

// Flag is name=text.
type Flag string

// Env holds environment variables.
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
