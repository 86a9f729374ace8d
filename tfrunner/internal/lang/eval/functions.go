package eval

import (
	"encoding/base64"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/tffunc"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// functions returns Terraform's pure functions, and those for paths and files as they work in dir.
func functions(dir string) map[string]function.Function {
	absolute := func(path string) string { return fspath.From(dir, path) }
	home, _ := os.UserHomeDir()
	read := func(encode func([]byte) string) function.Function {
		return ofString(func(path string) cty.Value {
			path = absolute(ExpandHome(path, home))
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() { // a pipe can be read only once
				if data, err := source.ReadFile(path); err == nil && len(data) <= source.MaxFileSize {
					return cty.StringVal(encode(data))
				}
			}
			return cty.DynamicVal // Terraform may find it all the same
		})
	}
	path := func(change func(string) string) function.Function {
		return ofString(func(path string) cty.Value { return cty.StringVal(filepath.ToSlash(change(path))) })
	}
	same := Variadic(func(args []cty.Value) cty.Value { return append(args, cty.DynamicVal)[0] })

	all := maps.Clone(tffunc.Pure())
	maps.Copy(all, map[string]function.Function{
		"abspath": path(absolute), "basename": path(filepath.Base), "dirname": path(filepath.Dir),
		"pathexpand": path(func(path string) string { return ExpandHome(path, home) }),
		"file":       read(func(data []byte) string { return string(data) }),
		"filebase64": read(base64.StdEncoding.EncodeToString),
		"sensitive":  same, "nonsensitive": same,
	})
	return all
}

// unknowable stands in for a function that only Terraform has. Were it missing, try and can would take it for a failure.
var unknowable = Variadic(func([]cty.Value) cty.Value { return cty.DynamicVal })

// ExpandHome replaces a leading ~ in path.
func ExpandHome(path, home string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return path
}

// Variadic returns a function that takes any arguments, known or not, and never fails.
func Variadic(f func(args []cty.Value) cty.Value) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f(args), nil },
	})
}

func ofString(f func(string) cty.Value) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}},
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f(args[0].AsString()), nil },
	})
}
