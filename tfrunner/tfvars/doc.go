// Package tfvars works out the values that Terraform would give a module's input variables, without running it.
//
// [Resolve] reads the module's declarations and applies these layers, of which the last to set a variable wins:
//
//  1. the variable's default
//  2. TF_VAR_ variables in the environment, then those in an [Env]
//  3. terraform.tfvars, then terraform.tfvars.json
//  4. *.auto.tfvars and *.auto.tfvars.json, by name
//  5. each [File], [Values] and [Flag], in the order given
//
// The resulting [Set] tells where each value came from, and renders the values as one variable file.
// Nothing here prints the value of a sensitive or ephemeral variable unless asked to by name:
// see [Set.Reveal], [Set.Render] and [Value]'s Decode.
package tfvars
