package mock

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// invented matches the token that marks a string as made up, wherever a module has put it.
var invented = regexp.MustCompile(`mock[0-9a-f]{8}`)

// An inventor makes up the values of one object. The same seed gives the same values.
type inventor struct {
	typeName string
	seed     []byte
	settings map[string]string // of the provider block, which objects inherit
}

// inherited names the settings that a provider passes on to attributes of the same name.
var inherited = []string{"region", "project"}

// shapes gives strings the form that modules expect of them when they take them apart. The first
// pattern to match "TYPE.ATTRIBUTE" holds. The words in braces are filled in by [inventor.text].
var shapes = []struct {
	pattern *regexp.Regexp
	form    string
}{
	{regexp.MustCompile(`[._]arns?$`), "arn:aws:mock:{region}:123456789012:{type}/{token}"},
	{regexp.MustCompile(`[._](json|policy)$`), `{"Id":"{token}"}`},
	{regexp.MustCompile(`[._]ipv6_cidr(_block)?s?$`), "2001:db8:0:{byte}00::/56"},
	{regexp.MustCompile(`[._]cidr(_block)?s?$`), "10.{number}.0.0/16"},
	{regexp.MustCompile(`[._]ipv6(_address(es)?)?$`), "2001:db8::{byte}"},
	{regexp.MustCompile(`[._]ip(v4)?(_address(es)?|s)?$`), "192.0.2.{number}"},
	{regexp.MustCompile(`[._](url|uri|endpoint|issuer)$`), "https://{token}.invalid"},
	{regexp.MustCompile(`base64$|\.data$|\.cluster_ca_certificate$`), "{base64}"},
	{regexp.MustCompile(`[._](at|date|time|timestamp|rfc3339)$`), "2020-01-01T00:00:00Z"},
	{regexp.MustCompile(`[._](account|owner)_id$|^aws_caller_identity\.id$`), "123456789012"},
	{regexp.MustCompile(`\.region$|^aws_region\.(id|name)$`), "{region}"},
	{regexp.MustCompile(`[._]availability_zones?$|_zones\.names$`), "{region}{letter}"},
	{regexp.MustCompile(`^aws_partition\.(id|partition)$`), "aws"},
	{regexp.MustCompile(`^aws_partition\.dns_suffix$`), "amazonaws.com"},
}

var (
	zoneList = regexp.MustCompile(`zones(\.|$)`)
	position = regexp.MustCompile(`\[(\d)\]$`)
)

// length returns how many elements to invent: one, so that a module can index it, unless
// the configuration chose to give none. Modules commonly spread themselves over three zones.
func (in inventor) length(typ cty.Type, at place) int {
	switch {
	case at.optional || typ.IsMapType():
		return 0
	case zoneList.MatchString(in.typeName + "." + at.name):
		return 3
	default:
		return 1
	}
}

func (in inventor) primitive(typ cty.Type, at place) cty.Value {
	switch typ {
	case cty.String:
		return cty.StringVal(in.text(at))
	case cty.Number:
		return cty.NumberIntVal(1) // more widely valid than 0, as a size, a port or a version
	case cty.Bool:
		return cty.False
	default:
		return cty.NullVal(typ)
	}
}

func (in inventor) text(at place) string {
	if setting := in.settings[at.path]; setting != "" {
		return setting
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%x %s", in.seed, at.path))
	token := fmt.Sprintf("mock%x", sum[:4])
	for _, shape := range shapes {
		if !shape.pattern.MatchString(in.typeName + "." + at.name) {
			continue
		}
		letter := 'a'
		if index := position.FindStringSubmatch(at.path); index != nil {
			letter += rune(index[1][0] - '0')
		}
		return strings.NewReplacer(
			"{token}", token, "{type}", in.typeName, "{region}", cmp.Or(in.settings["region"], "us-east-1"),
			"{base64}", base64.StdEncoding.EncodeToString([]byte(token)),
			"{byte}", fmt.Sprintf("%x", sum[4]|0x10), "{number}", fmt.Sprint(sum[4]), "{letter}", string(letter),
		).Replace(shape.form)
	}
	return token
}

// hideInvented makes unknown each string that holds a made-up value. The real provider does not
// judge unknown values, and so cannot reject a module for what is the mock's doing.
func hideInvented(v cty.Value) cty.Value {
	switch {
	case v.IsNull() || !v.IsKnown():
		return v
	case v.CanIterateElements():
		return schema.MapElements(v, func(_ string, element cty.Value) cty.Value { return hideInvented(element) })
	case v.Type() == cty.String && invented.MatchString(v.AsString()):
		return cty.UnknownVal(cty.String)
	default:
		return v
	}
}
