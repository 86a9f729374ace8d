package mock

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/zclconf/go-cty/cty"
)

func TestInventedStringsHaveTheirForm(t *testing.T) {
	t.Parallel()
	in := inventor{typeName: "x_thing", seed: []byte("seed"), settings: Settings{"region": "eu-west-1"}}
	for name, want := range map[string]string{
		"id":                `^mock[0-9a-f]{8}$`,
		"yarn":              `^mock`,
		"role_arn":          `^arn:aws:mock:eu-west-1:\d{12}:x_thing/mock`,
		"policy":            `^\{"Id":"mock\w+"\}$`,
		"cidr_block":        `^10\.\d+\.0\.0/16$`,
		"ipv6_cidr_block":   `^2001:db8:0:\w{2}00::/56$`,
		"private_ip":        `^192\.0\.2\.\d+$`,
		"data":              `^bW9ja`,
		"created_at":        `^2020-`,
		"availability_zone": `^eu-west-1a$`,
	} {
		assert.Regexp(t, want, in.text(place{}.attribute(name)), name)
	}
	assert.Equal(t, "eu-west-1c", in.text(place{}.attribute("availability_zones").element("2")))
}

func TestOnlyInventedStringsAreHidden(t *testing.T) {
	t.Parallel()
	id := inventor{}.text(place{}.attribute("id"))
	list := func(first cty.Value) cty.Value { return cty.ListVal([]cty.Value{first, cty.StringVal("mockingbird")}) }
	assert.True(t, list(cty.UnknownVal(cty.String)).RawEquals(hideInvented(list(cty.StringVal("in/"+id+"/*")))))
}
