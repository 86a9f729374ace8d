package static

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
)

// functions returns Terraform's pure functions, and those for paths and files as they work in dir.
func functions(dir string) map[string]function.Function {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	home, _ := os.UserHomeDir()
	read := func(encode func([]byte) string) function.Function {
		return ofString(func(path string) (string, error) {
			path = absolute(ExpandHome(path, home))
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
				return "", os.ErrNotExist
			}
			data, err := source.ReadFile(path)
			return encode(data), err
		})
	}
	path := func(change func(string) string) function.Function {
		return ofString(func(path string) (string, error) { return filepath.ToSlash(change(path)), nil })
	}

	all := maps.Clone(tffunc.Pure())
	maps.Copy(all, map[string]function.Function{
		"abspath": path(absolute), "basename": path(filepath.Base), "dirname": path(filepath.Dir),
		"pathexpand": path(func(path string) string { return ExpandHome(path, home) }),
		"file":       read(func(data []byte) string { return string(data) }),
		"filebase64": read(base64.StdEncoding.EncodeToString),
		"yamldecode": yamlDecode,
		"sensitive":  ofAny(Secret),
		"nonsensitive": ofAny(func(v cty.Value) cty.Value {
			v, _ = v.Unmark()
			return v
		}),
	})
	return all
}

// ExpandHome replaces a leading ~ in path.
func ExpandHome(path, home string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return path
}

func ofString(f func(string) (string, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			text, err := f(args[0].AsString())
			return cty.StringVal(text), err
		},
	})
}

func ofAny(f func(cty.Value) cty.Value) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true}},
		Type:   func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f(args[0]), nil },
	})
}
