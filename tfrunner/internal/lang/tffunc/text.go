package tffunc

import (
	"encoding/base64"
	"errors"
	"hash"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func stringTest(test func(text, part string) bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, cty.String, cty.String)
}

// replace takes a search text between slashes for a regular expression.
var replace = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	if pattern, ok := patternOf(args[1].AsString()); ok {
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}, cty.String, cty.String, cty.String)

func patternOf(search string) (string, bool) {
	rest, opens := strings.CutPrefix(search, "/")
	pattern, closes := strings.CutSuffix(rest, "/")
	return pattern, opens && closes
}

func base64Hash(newHash func() hash.Hash) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		h := newHash()
		h.Write([]byte(args[0].AsString()))
		return cty.StringVal(base64.StdEncoding.EncodeToString(h.Sum(nil))), nil
	}, cty.String)
}

// base64Decode is not that of go-cty-funcs, which logs what it decoded.
var base64Decode = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	text, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil || !utf8.Valid(text) {
		return cty.NilVal, errors.New("the string is not the base64 of UTF-8 text")
	}
	return cty.StringVal(string(text)), nil
}, cty.String)
