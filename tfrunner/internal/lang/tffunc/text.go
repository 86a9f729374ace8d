package tffunc

import (
	"encoding/base64"
	"errors"
	"net/netip"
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
	if search := args[1].AsString(); len(search) > 1 && strings.HasPrefix(search, "/") && strings.HasSuffix(search, "/") {
		return stdlib.RegexReplace(args[0], cty.StringVal(search[1:len(search)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}, cty.String, cty.String, cty.String)

var base64Encode = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	return cty.StringVal(base64.StdEncoding.EncodeToString([]byte(args[0].AsString()))), nil
}, cty.String)

var base64Decode = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	text, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil || !utf8.Valid(text) {
		return cty.NilVal, errors.New("the string is not the base64 of UTF-8 text")
	}
	return cty.StringVal(string(text)), nil
}, cty.String)

// cidrContains is OpenTofu's: whether a prefix holds an address, or all of another prefix.
var cidrContains = define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
	outer, err := netip.ParsePrefix(args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	var inner netip.Prefix
	if address, notOne := netip.ParseAddr(args[1].AsString()); notOne == nil {
		inner = netip.PrefixFrom(address, address.BitLen())
	} else if inner, err = netip.ParsePrefix(args[1].AsString()); err != nil {
		return cty.NilVal, err
	}
	if outer.Addr().Is4() != inner.Addr().Is4() {
		return cty.NilVal, errors.New("one address is IPv4 and the other IPv6")
	}
	return cty.BoolVal(outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())), nil
}, cty.String, cty.String)
