package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gruntwork-io/terratest/modules/terraform"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// BenchmarkReadPlan compares Terratest's parsing alone with parsing and a typical
// set of checks, without and with one that needs the dependency graph.
func BenchmarkReadPlan(b *testing.B) {
	for _, shape := range planShapes {
		for _, size := range []int{50, 5_000, 50_000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, size), func(b *testing.B) {
				text := shape.json(size)
				data := []byte(text)
				run := func(name string, read func() error) {
					b.Run(name, func(b *testing.B) {
						b.SetBytes(int64(len(data)))
						b.ReportAllocs()
						for b.Loop() {
							require.NoError(b, read())
						}
					})
				}
				run("terratest", func() error { _, err := terraform.ParsePlanJSON(text); return err })
				run("tfrunner", func() error { return readAndCheckPlan(data, shape.checks(size)) })
				run("tfrunner+graph", func() error { return readAndCheckPlan(data, append(shape.checks(size), shape.graphCheck())) })
			})
		}
	}
}

// TestGeneratedPlans shows that both libraries find the same in what is measured.
func TestGeneratedPlans(t *testing.T) {
	t.Parallel()
	const size = 50
	for _, shape := range planShapes {
		text := shape.json(size)
		theirs, err := terraform.ParsePlanJSON(text)
		require.NoError(t, err)
		ours, err := tfplan.Parse([]byte(text))
		require.NoError(t, err)

		require.Len(t, ours.Resources(), size)
		for _, c := range ours.Resources() {
			require.Contains(t, theirs.ResourceChangesMap, c.Address.String())
			require.Contains(t, theirs.ResourcePlannedValuesMap, c.Address.String())
		}
		ours.Refreshed = true
		require.NoError(t, ours.Check(append(shape.checks(size), shape.graphCheck())...))
	}
}

func readAndCheckPlan(data []byte, checks []tfplan.Check) error {
	plan, err := tfplan.Parse(data)
	if err != nil {
		return err
	}
	plan.Refreshed = true
	return plan.Check(checks...)
}

// A planShape generates plans laid out as Terraform writes them. In its
// templates, # stands for the number of the instance.
type planShape struct {
	name      string
	typ       string
	perBlock  int    // instances; 1 means neither count nor for_each
	key       string // the format of an instance's key
	arguments string // members of the object that the configuration sets
	computed  string // and those that the provider does
	unknown   string
	sensitive string
	env       string // the path of an attribute that is "ci"
	applied   bool   // there is a prior state, and one instance in ten is updated
}

const (
	planInstanceArguments = `"ami":"ami-0abcdef1234567890","associate_public_ip_address":false,"credit_specification":[],"disable_api_termination":false,` +
		`"ebs_optimized":true,"get_password_data":false,"hibernation":null,"iam_instance_profile":"app","instance_type":"t3.small","launch_template":[],` +
		`"metadata_options":[{"http_endpoint":"enabled","http_put_response_hop_limit":2,"http_tokens":"required"}],"monitoring":true,` +
		`"root_block_device":[{"delete_on_termination":true,"encrypted":true,"tags":null,"volume_size":40,"volume_type":"gp3"}],"source_dest_check":true,` +
		`"tags":{"Name":"app-#","env":"ci","team":"platform"},"timeouts":null,"user_data":"token-of-host-#","vpc_security_group_ids":["sg-0123456789abcdef0"]`
	planInstanceComputed = `"arn":"arn:aws:ec2:eu-west-1:123456789012:instance/i-#","availability_zone":"eu-west-1a","id":"i-#","instance_state":"running","private_dns":"ip-#.internal"`
	planInstanceUnknown  = `{"arn":true,"availability_zone":true,"credit_specification":[],"id":true,"instance_state":true,"launch_template":[],"metadata_options":[{}],` +
		`"private_dns":true,"root_block_device":[{}],"tags":{},"vpc_security_group_ids":[false]}`
	planInstanceSensitive = `{"credit_specification":[],"launch_template":[],"metadata_options":[{}],"root_block_device":[{}],"tags":{},"user_data":true,"vpc_security_group_ids":[false]}`
	planDataArguments     = `"input":{"env":"ci","name":"app-#"},"triggers_replace":null`
)

var planShapes = []planShape{
	{"create", "aws_instance", 25, `"host-%d"`, planInstanceArguments, planInstanceComputed, planInstanceUnknown, planInstanceSensitive, "tags.env", false},
	{"update", "aws_instance", 25, "%d", planInstanceArguments, planInstanceComputed, "{}", planInstanceSensitive, "tags.env", true},
	// With values this small, the cost of each instance or block counts most.
	{"tiny", "terraform_data", 25, `"key-%d"`, planDataArguments, "", `{"id":true,"input":{},"output":true}`, `{"input":{},"output":{}}`, "input.env", false},
	{"tiny-blocks", "terraform_data", 1, "", planDataArguments, "", `{"id":true,"input":{},"output":true}`, `{"input":{},"output":{}}`, "input.env", false},
}

func (s planShape) block(i int) string { return fmt.Sprintf("%s.r%d", s.typ, i/s.perBlock) }

func (s planShape) address(i int) string {
	if s.perBlock == 1 {
		return s.block(i)
	}
	return fmt.Sprintf("%s["+s.key+"]", s.block(i), i%s.perBlock)
}

func (s planShape) checks(size int) []tfplan.Check {
	action := tfplan.Create
	if s.applied {
		action = tfplan.Update
	}
	return []tfplan.Check{
		expect.NoDestroy(),
		expect.NoDrift(),
		expect.Count(s.typ+".*", size),
		expect.Attr(s.typ+".*", s.env, "ci"), // reads every instance
		expect.Action(s.address(0), action),
		expect.Attr(s.address(size-1), s.env, expect.Not("prod")),
		expect.Absent("aws_iam_user.*"),
		expect.Output("region", "eu-west-1"),
	}
}

func (s planShape) graphCheck() tfplan.Check {
	return expect.DependsOn(s.block(s.perBlock), s.block(0))
}

func (s planShape) json(size int) string {
	var planned, prior, changes, blocks []string
	for i := range size {
		fill := func(template string) string { return strings.ReplaceAll(template, "#", fmt.Sprint(i)) }
		head := fmt.Sprintf(`"address":%q,"mode":"managed","type":%q,"name":"r%d",`, s.address(i), s.typ, i/s.perBlock)
		if s.perBlock > 1 {
			head += fmt.Sprintf(`"index":`+s.key+",", i%s.perBlock)
		}
		head += `"provider_name":"registry.terraform.io/hashicorp/aws"`
		resource := func(values string) string {
			return fmt.Sprintf(`{%s,"schema_version":1,"values":%s,"sensitive_values":%s}`, head, values, s.sensitive)
		}

		action, before, beforeSensitive, after := "create", "null", "false", fill("{"+s.arguments+"}")
		if s.applied {
			after = fill("{" + s.computed + "," + s.arguments + "}")
			action, before, beforeSensitive = "no-op", after, s.sensitive
			if i%10 == 0 {
				action, before = "update", strings.Replace(after, "t3.small", "t3.micro", 1)
			}
			prior = append(prior, resource(before))
		}
		planned = append(planned, resource(after))
		changes = append(changes, fmt.Sprintf(`{%s,"change":{"actions":[%q],"before":%s,"after":%s,"after_unknown":%s,"before_sensitive":%s,"after_sensitive":%s}}`,
			head, action, before, after, s.unknown, beforeSensitive, s.sensitive))
		if i%s.perBlock == 0 {
			blocks = append(blocks, s.declaration(i))
		}
	}
	module := func(resources []string) string {
		return `"root_module":{"resources":[` + strings.Join(resources, ",") + `]}`
	}
	return `{"format_version":"1.2","terraform_version":"1.15.5","planned_values":{` + module(planned) +
		`},"resource_changes":[` + strings.Join(changes, ",") +
		`],"output_changes":{"region":{"actions":["create"],"before":null,"after":"eu-west-1","after_unknown":false,"before_sensitive":false,"after_sensitive":false}}` +
		`,"prior_state":{"format_version":"1.0","values":{` + module(prior) +
		`}},"configuration":{` + module(blocks) + `},"applyable":true,"complete":true,"errored":false}`
}

// declaration returns the block of instance i. Blocks form a binary tree of references.
func (s planShape) declaration(i int) string {
	expression, count := `{"constant_value":"root"}`, ""
	if i > 0 {
		parent := s.block((i/s.perBlock - 1) / 2 * s.perBlock)
		expression = fmt.Sprintf(`{"references":["%s.id",%q]}`, parent, parent)
	}
	if s.key == "%d" {
		count = fmt.Sprintf(`,"count_expression":{"constant_value":%d}`, s.perBlock)
	} else if s.key != "" {
		count = `,"for_each_expression":{"references":["var.names"]}`
	}
	return fmt.Sprintf(`{"address":%q,"mode":"managed","type":%q,"name":"r%d","provider_config_key":"aws","expressions":{"input":%s},"schema_version":1%s}`,
		s.block(i), s.typ, i/s.perBlock, expression, count)
}
