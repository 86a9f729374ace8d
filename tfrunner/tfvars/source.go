package tfvars

import "github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"

// A Source supplies values for variables. It is a [File], [Values], [Flag] or [Env].
// Printing one shows names but no values, since it cannot know which of them are secret.
type Source = vars.Source

// File is the path of a variable file, like Terraform's -var-file. It holds JSON if its name
// ends in ".json", and HCL otherwise. A relative path starts at the working directory.
type File = vars.File

// Values is a map[string]any that gives variables Go values. They are read much as encoding/json would write them: struct
// fields follow their json tags, and nil is null, though a nil slice or map is empty. Numbers
// stay exact, those of math/big and json.Number included. A cty.Value or a [Value] is taken as it is.
//
// An undeclared variable, or an object key that the variable's type lacks, is an error.
// The method Render(Format) ([]byte, error) gives the values as a variable file.
type Values = vars.Values

// Flag is "name=text", the argument of Terraform's -var. The text is taken literally if the
// variable is a string, number or bool or has no type, and is otherwise parsed as HCL.
type Flag = vars.Flag

// Env is a map[string]string of environment variables, of which those named TF_VAR_name count. Their text is read
// like that of a [Flag]. Wherever it stands among the sources, an Env ranks just above the
// process's environment, and so below every file.
type Env = vars.Env

// Share returns the sources for use with many modules, each of which takes the variables that it declares
// and passes over the rest. Once all are resolved, unused returns an [*Error] for the variables that none declared.
func Share(sources ...Source) (shared []Source, unused func() error) { return vars.Share(sources...) }

// An Origin is the place where a value was set, or where a mistake was made. It prints as a few
// words, such as "prod.tfvars:3" or "-var (source 2)". Its fields:
//
//	Layer    Layer  // empty for a place in the module other than a default
//	File     string // of a default, a variable file or a declaration
//	Line     int    // in File; 0 for the file as a whole
//	EnvName  string // such as TF_VAR_region
//	Position int    // among the sources, from 1; 0 for what Terraform loads by itself
type Origin = vars.Origin

// A Layer is a kind of place that a value can come from.
type Layer = vars.Layer

// The layers.
const (
	FromDefault = vars.FromDefault
	FromInputs  = vars.FromInputs // a Terragrunt unit's
	FromEnv     = vars.FromEnv
	FromFile    = vars.FromFile
	FromValues  = vars.FromValues
	FromFlag    = vars.FromFlag
)
