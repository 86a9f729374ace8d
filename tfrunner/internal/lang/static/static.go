// Package static is on its way out: use package eval.
package static

import "github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"

// Root is [eval.Root].
var Root = eval.Root
