package mock

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// stringsSchema returns a schema of strings. A name that ends in "?" is optional, and each is computed.
func stringsSchema(names ...string) *schema.Object {
	o, types := &schema.Object{Fields: map[string]*schema.Field{}}, map[string]cty.Type{}
	for _, name := range names {
		name, optional := strings.CutSuffix(name, "?")
		o.Fields[name], types[name] = &schema.Field{Type: cty.String, Computed: true, Optional: optional}, cty.String
	}
	o.Type = cty.Object(types)
	return o
}

func withStrings(o *schema.Object, given map[string]string, otherwise cty.Value) cty.Value {
	return o.Build(func(name string, _ *schema.Field) cty.Value {
		if value, found := given[name]; found {
			return cty.StringVal(value)
		}
		return otherwise
	})
}

func TestInventedStringsHaveTheirForm(t *testing.T) {
	t.Parallel()
	const token, group = `mock[0-9a-f]{8}`, "/subscriptions/s/resourceGroups/g"
	settings := map[string]string{"region": "cn-north-1", "project": "demo", "subscription_id": "s"}
	arguments := map[string]string{"name": "n", "path": "/p/", "resource_group_name": "g", "identifier_prefix": "db-"}
	for _, c := range []struct {
		provider, typ, attribute, want string
		exact                          bool
	}{
		{"acme/x", "x_thing", "id", token, false},
		{"acme/x", "x_thing", "yarn", token, false},
		{"acme/x", "x_thing", "identifier?", "db-" + token, false},
		{"acme/x", "x_thing", "policy", `\{"Id":"` + token + `"\}`, false},
		{"acme/x", "x_thing", "policy?", "", false},
		{"acme/x", "x_thing", "kms_key_id?", "", false},
		{"acme/x", "x_thing", "name_prefix?", "", true},
		{"acme/x", "x_thing", "cidr_block", `10\.\d+\.0\.0/16`, false},
		{"acme/x", "x_thing", "private_ip?", `192\.0\.2\.\d+`, false},
		{"acme/x", "x_thing", "created_at", `2020-.*Z`, false},
		{"acme/x", "x_thing", "availability_zone?", "cn-north-1a", false},
		{"acme/x", "x_thing", "region?", "cn-north-1", true},
		{"hashicorp/aws", "aws_iam_role", "id", "n", true},
		{"hashicorp/aws", "aws_iam_instance_profile", "arn", "arn:aws-cn:iam::123456789012:instance-profile/p/n", false},
		{"hashicorp/aws", "aws_sqs_queue", "arn", "arn:aws-cn:sqs:cn-north-1:123456789012:n", false},
		{"hashicorp/aws", "aws_glue_job", "arn", "arn:aws-cn:glue:cn-north-1:123456789012:job/n", false},
		{"hashicorp/aws", "aws_subnet", "id", "subnet-[0-9a-f]{17}", false},
		{"hashicorp/aws", "aws_vpc", "ipv6_cidr_block?", "", false},
		{"hashicorp/aws", "aws_security_group_rule", "source_security_group_id?", "", true},
		{"hashicorp/google", "google_compute_subnetwork", "id", "projects/demo/regions/cn-north-1/subnetworks/n", true},
		{"hashicorp/google-beta", "google_compute_security_policy", "id", "projects/demo/global/securityPolicies/n", false},
		{"hashicorp/azurerm", "azurerm_virtual_network", "id", group + "/providers/Microsoft.Network/virtualNetworks/n", true},
		{"hashicorp/azurerm", "azurerm_user_assigned_identity", "principal_id", `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, false},
		{"huaweicloud/huaweicloud", "huaweicloud_vpc", "id", `[0-9a-f-]{36}`, false},
		{"provider/huaweicloud", "huaweicloud_vpc", "id", `[0-9a-f-]{36}`, false},
	} {
		block := stringsSchema("region", "project", "subscription_id")
		p, err := New(schema.Provider{Config: block}, Options{Address: "registry.example/" + c.provider})
		require.NoError(t, err)
		encoded, err := p.presented.Encode(withStrings(p.presented, settings, cty.NullVal(cty.String)))
		require.NoError(t, err)
		config, err := p.configuration(encoded)
		require.NoError(t, err)

		o, name := stringsSchema("name", "path", "resource_group_name", "identifier_prefix", c.attribute), strings.TrimSuffix(c.attribute, "?")
		object := &call{Provider: p, config: config, typ: Type{Resource, c.typ}, schema: o}
		v, madeUp, err := object.fill(withStrings(o, arguments, cty.UnknownVal(cty.String)), cty.EmptyObjectVal, seeds{}, true)
		require.NoError(t, err)
		assert.Regexp(t, "^"+c.want+"$", text(v.GetAttr(name)), c)
		assert.Equal(t, c.exact, len(madeUp) == 0, c)
	}
}

func TestOnlyMadeUpStringsAreHidden(t *testing.T) {
	t.Parallel()
	list := func(first cty.Value) cty.Value { return cty.ListVal([]cty.Value{first, cty.StringVal("mockingbird")}) }
	for _, start := range []string{madeup.Word, madeup.Hex, madeup.UUID} {
		assert.True(t, list(cty.UnknownVal(cty.String)).RawEquals(hideMadeUp(list(cty.StringVal("in/"+start+"0123abcd/*")))))
	}
}

func TestEveryProfileConfiguresItsProviderWithoutTheCallersSecrets(t *testing.T) {
	t.Parallel()
	callers := map[string]string{"PATH": "/bin", "HOME": "/home/a", "AWS_PROFILE": "prod", "GOOGLE_CREDENTIALS": "k", "ARM_CLIENT_SECRET": "k", "HW_SECRET_KEY": "k"}
	for source, compile := range profiles() {
		p := compile()
		assert.Equal(t, merged(p.Env, map[string]string{"PATH": "/bin"}), p.Environment(callers), source)
		assert.Equal(t, source != "", len(evaluate(p.Set, map[string]string{"listener": "http://127.0.0.1:1", "arguments": ""})) > 0, source)
	}
}

func TestHuaweisOwnSourceHasItsProfile(t *testing.T) {
	t.Parallel()
	own := ProfileFor("huawei.com/provider/huaweicloud")
	assert.True(t, own.configures())
	assert.Same(t, ProfileFor("registry.terraform.io/huaweicloud/huaweicloud"), own)
}
