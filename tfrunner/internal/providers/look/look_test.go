package look

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// withType returns a provider with one type, whose attributes are strings: a computed id and arn, and the required ones.
func withType(typeName string, required ...string) (Provider, *schema.Object) {
	o := &schema.Object{Fields: map[string]*schema.Field{"id": {Type: cty.String, Computed: true}, "arn": {Type: cty.String, Computed: true}}}
	for _, name := range required {
		o.Fields[name] = &schema.Field{Type: cty.String, Required: true}
	}
	o.Type = o.Empty().Type()
	//nolint:unparam // schema.Types fixes the signature
	return Provider{Types: &schema.Provider{Resources: schema.Types{typeName: func() (*schema.Object, error) { return o, nil }}}}, o
}

func TestWhatAReadShows(t *testing.T) {
	type state = map[string]cty.Value
	adding := func(name, value string) func(state) (state, error) {
		return func(sent state) (state, error) {
			sent[name] = cty.StringVal(value)
			return sent, nil
		}
	}
	for name, c := range map[string]struct {
		read func(sent state) (state, error)
		want Result
	}{
		"nothing":                  {func(state) (state, error) { return nil, nil }, Absent},
		"a failure":                {func(state) (state, error) { return nil, errors.New("denied") }, Unclear},
		"an echo":                  {func(sent state) (state, error) { return sent, nil }, Unclear},
		"news":                     {adding("arn", "arn:app"), Present},
		"the very planned policy":  {adding("policy", "{ allow }"), Present},
		"an object of other name":  {adding("name", "other"), Unclear},
		"no news, but only for it": {func(sent state) (state, error) { return map[string]state{"app": sent}[sent["name"].AsString()], nil }, Present},
	} {
		p, o := withType("acme_thing", "name", "policy")
		p.Try = func(_ context.Context, _ wire.Method, request wire.Message) (wire.Message, error) {
			sent, err := o.Decode(request.Get(readState))
			require.NoError(t, err)
			got, err := c.read(sent.AsValueMap())
			if got == nil {
				return nil, err
			}
			encoded, err := o.Encode(cty.ObjectVal(got))
			return wire.Message{}.With(readNewState, encoded), err
		}
		target, err := p.Target("acme_thing", []byte(`{"name": "app", "policy": "{ allow }"}`))
		require.NoError(t, err)
		assert.Equal(t, c.want, p.Find(t.Context(), target).Result, name)
	}
}

func TestParentIsKnownByItsTypeAsWellAsItsName(t *testing.T) {
	for _, c := range []struct {
		child, argument, parent string
		want                    bool
	}{
		{"aws_s3_bucket_versioning", "bucket", "aws_s3_bucket", true},
		{"aws_s3_bucket_versioning", "bucket", "aws_s3_bucket_policy", false},
		{"aws_s3_bucket_versioning", "bucket", "aws_iam_role", false},
		{"aws_ecs_cluster_capacity_providers", "cluster_name", "aws_ecs_cluster", true},
		{"aws_ecs_cluster_capacity_providers", "cluster_name", "aws_eks_cluster", false},
		{"github_branch_default", "repository", "github_repository", true},
		{"aws_ebs_default_kms_key", "key_arn", "aws_kms_key", false},
		{"google_cloud_run_v2_service_iam_policy", "name", "google_cloud_run_v2_service", true},
	} {
		p, _ := withType(c.child, c.argument)
		target, err := p.Target(c.child, []byte(`{"`+c.argument+`": "app"}`))
		require.NoError(t, err)
		hangs := slices.ContainsFunc(target.Parents(), func(p Parent) bool { return target.IsParent(p, c.parent, []byte(`{"id": "app"}`)) })
		assert.Equal(t, c.want, hangs, "%s from %s", c.child, c.parent)
	}
}

func TestNamesakeInAnotherParentIsAnotherObject(t *testing.T) {
	p, _ := withType("acme_object", "name", "bucket")
	in := func(bucket string) *Target {
		target, err := p.Target("acme_object", []byte(`{"name": "index.html", "bucket": "`+bucket+`"}`))
		require.NoError(t, err)
		return target
	}
	assert.True(t, in("test").Is(in("test")))
	assert.False(t, in("test").Is(in("prod")))
}

func TestDocumentIsNotTakenForTheID(t *testing.T) {
	p, _ := withType("acme_repository_policy", "repository", "policy")
	target, err := p.Target("acme_repository_policy", []byte(`{"repository": "app", "policy": "{ allow }"}`))
	require.NoError(t, err)
	assert.Equal(t, "app", target.Guess())
}

func TestOnlyANewServerCounts(t *testing.T) {
	state := []byte(`{"endpoint": "db.test", "kube_config": [{"host": "https://aks.test"}]}`)
	assert.True(t, Serves("aws_rds_cluster", state, "db.test"))
	assert.True(t, Serves("azurerm_kubernetes_cluster", state, "https://aks.test"))
	assert.False(t, Serves("aws_rds_cluster", state, "other.db.test"))
	assert.False(t, Serves("aws_db_proxy", state, "db.test"), "it stands before a database that may be older")
}

func TestReleaseIsLookedForWithAProviderThatLacksNewerArguments(t *testing.T) {
	p, _ := withType("helm_release", "name", "namespace")
	p.Call = func(context.Context, wire.Method, wire.Message) (wire.Message, error) { return nil, nil }
	target, err := p.Target("helm_release", []byte(`{"name": "app", "namespace": "default"}`))
	require.NoError(t, err)
	assert.Equal(t, Absent, p.Find(t.Context(), target).Result)
}

func TestSubscriptionDoesNotHangFromItsAccountOrRegion(t *testing.T) {
	p, _ := withType("aws_sns_topic_subscription", "topic_arn", "endpoint")
	parents := func(endpoint string) (names []string) {
		target, err := p.Target("aws_sns_topic_subscription", []byte(`{"topic_arn": "topic", "endpoint": "`+endpoint+`"}`))
		require.NoError(t, err)
		for _, parent := range target.Parents() {
			names = append(names, parent.Name)
		}
		return names
	}
	const queue, api = "arn:aws:sqs:eu-west-1:123456789012:theirs", "https://a1b2c3d4e5.execute-api.eu-west-1.amazonaws.com/hook"
	assert.ElementsMatch(t, []string{"topic", queue}, parents(queue), "an account's settings have its number or its region for an id")
	assert.ElementsMatch(t, []string{"topic", api, "a1b2c3d4e5"}, parents(api))
}

func TestTakesOver(t *testing.T) {
	for typeName, want := range map[string]bool{
		"aws_default_vpc": true, "aws_ebs_encryption_by_default": true, "google_project_iam_policy": true, "aws_vpc": false, "acme_default_thing": false,
	} {
		p, _ := withType(typeName)
		target, err := p.Target(typeName, []byte(`{}`))
		require.NoError(t, err)
		assert.Equal(t, want, target.TakesOver(), typeName)
	}
}
