package tffunc

import (
	"errors"
	"math/big"
	"net"
	"net/netip"

	"github.com/apparentlymart/go-cidr/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

// Those of go-cty-funcs differ from Terraform's: they refuse IPv6's large numbers, and give it a netmask.
var (
	cidrHost = ofNetwork(func(network *net.IPNet, numbers []*big.Int) (string, error) {
		ip, err := cidr.HostBig(network, numbers[0])
		return ip.String(), err
	}, cty.Number)

	cidrSubnet = ofNetwork(func(network *net.IPNet, numbers []*big.Int) (string, error) {
		if numbers[0].BitLen() > 8 {
			return "", errors.New("no address has that many bits")
		}
		subnet, err := cidr.SubnetBig(network, int(numbers[0].Int64()), numbers[1])
		return subnet.String(), err
	}, cty.Number, cty.Number)

	cidrNetmask = ofNetwork(func(network *net.IPNet, _ []*big.Int) (string, error) {
		if network.IP.To4() == nil {
			return "", errors.New("an IPv6 prefix has no netmask")
		}
		return net.IP(network.Mask).String(), nil
	})
)

// ofNetwork makes a function of a prefix and whole numbers.
func ofNetwork(f func(*net.IPNet, []*big.Int) (string, error), params ...cty.Type) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		_, network, err := net.ParseCIDR(args[0].AsString())
		numbers := make([]*big.Int, len(params))
		for i := range numbers {
			err = errors.Join(err, gocty.FromCtyValue(args[i+1], &numbers[i]))
		}
		if err != nil {
			return cty.NilVal, err
		}
		text, err := f(network, numbers)
		return cty.StringVal(text), err
	}, append([]cty.Type{cty.String}, params...)...)
}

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
