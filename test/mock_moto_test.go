package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
)

// An awsChange is made to an object of its own. In each part NAME stands for a name that no other has, and ";" for a new line.
type awsChange struct{ typ, always, before, after string }

const (
	motoDatabase = `identifier = "NAME"; engine = "postgres"; username = "u"; password = "passwordpassword"; allocated_storage = 20`
	motoTable    = `name = "NAME"; billing_mode = "PAY_PER_REQUEST"`
	motoVolume   = `availability_zone = "eu-west-1a"`
	motoRole     = `assume_role_policy = local.trust`
	motoRule     = `security_group_id = aws_security_group.base.id; ip_protocol = "tcp"; to_port = 9000`
	motoInstance = `subnet_id = aws_subnet.base.id; ami = "ami-12c6146b"`
)

var awsChanges = []awsChange{
	{"aws_vpc", ``, `cidr_block = "10.1.0.0/16"`, `cidr_block = "10.2.0.0/16"`},
	{"aws_vpc", `cidr_block = "10.3.0.0/16"`, ``, `enable_dns_hostnames = true`},
	{"aws_vpc", `cidr_block = "10.4.0.0/16"`, ``, `instance_tenancy = "dedicated"`},
	{"aws_vpc", `cidr_block = "10.5.0.0/16"`, ``, `enable_dns_support = true`},
	{"aws_subnet", `vpc_id = aws_vpc.base.id`, `cidr_block = "10.0.1.0/24"`, `cidr_block = "10.0.2.0/24"`},
	{"aws_subnet", `vpc_id = aws_vpc.base.id; cidr_block = "10.0.3.0/24"`, ``, `map_public_ip_on_launch = true`},
	{"aws_subnet", `vpc_id = aws_vpc.base.id; cidr_block = "10.0.4.0/24"`, `availability_zone = "eu-west-1a"`, `availability_zone = "eu-west-1b"`},
	{"aws_subnet", `vpc_id = aws_vpc.base.id; cidr_block = "10.0.5.0/24"`, ``, `availability_zone = "eu-west-1b"`},
	{"aws_security_group", `name = "NAME"; vpc_id = aws_vpc.base.id`, `description = "a"`, `description = "b"`},
	{"aws_security_group", `name = "NAME"; vpc_id = aws_vpc.base.id`, ``, `ingress {; from_port = 1; to_port = 2; protocol = "tcp"; self = true; }`},
	{"aws_security_group", `name_prefix = "NAME"`, `vpc_id = aws_vpc.base.id`, `vpc_id = aws_vpc.other.id`},
	{"aws_vpc_security_group_ingress_rule", motoRule + `; cidr_ipv4 = "10.1.0.0/16"`, `from_port = 80`, `from_port = 81`},
	{"aws_vpc_security_group_ingress_rule", motoRule + `; from_port = 90`, `cidr_ipv4 = "10.2.0.0/16"`, `cidr_ipv6 = "::/0"`},
	{"aws_route_table", ``, `vpc_id = aws_vpc.base.id`, `vpc_id = aws_vpc.other.id`},
	{"aws_internet_gateway", ``, `tags = { a = "1" }`, `tags = { a = "2" }`},
	{"aws_ebs_volume", motoVolume, `size = 10`, `size = 20`},
	{"aws_ebs_volume", motoVolume + `; size = 10`, `encrypted = false`, `encrypted = true`},
	{"aws_instance", motoInstance, `instance_type = "t3.micro"`, `instance_type = "t3.small"`},
	{"aws_instance", motoInstance, `instance_type = "t3.micro"`, `instance_type = "t4g.micro"`},
	{"aws_instance", motoInstance + `; instance_type = "t3.micro"; user_data_replace_on_change = true`, `user_data = "a"`, `user_data = "b"`},
	{"aws_instance", motoInstance + `; instance_type = "t3.micro"`, `user_data = "a"`, `user_data = "b"`},
	{"aws_launch_template", `name = "NAME"`, `instance_type = "t3.micro"`, `instance_type = "t3.small"`},
	{"aws_s3_bucket", ``, `bucket = "NAME-a"`, `bucket = "NAME-b"`},
	{"aws_s3_bucket", `bucket = "NAME"`, ``, `tags = { a = "1" }`},
	{"aws_s3_bucket", `bucket = "NAME"`, `force_destroy = true`, ``},
	{"aws_s3_bucket_versioning", `bucket = aws_s3_bucket.base.id`, `versioning_configuration { status = "Enabled" }`, `versioning_configuration { status = "Suspended" }`},
	{"aws_s3_object", `bucket = aws_s3_bucket.base.id; content = "a"`, `key = "NAME-a"`, `key = "NAME-b"`},
	{"aws_s3_object", `bucket = aws_s3_bucket.base.id; key = "NAME"`, `content = "a"`, `content = "b"`},
	{"aws_iam_role", motoRole, `name = "NAME-a"`, `name = "NAME-b"`},
	{"aws_iam_role", motoRole + `; name = "NAME"`, ``, `path = "/team/"`},
	{"aws_iam_role", motoRole + `; name = "NAME"`, ``, `max_session_duration = 7200`},
	{"aws_iam_policy", `name = "NAME"`, `policy = local.read`, `policy = replace(local.read, "Get", "Put")`},
	{"aws_iam_policy", `name = "NAME"`, `policy = local.read`, `policy = replace(local.read, ",", ", ")`},
	{"aws_iam_policy", `name = "NAME"; policy = local.read`, ``, `description = "b"`},
	{"aws_iam_user", ``, `name = "NAME-a"`, `name = "NAME-b"`},
	{"aws_db_instance", motoDatabase + `; instance_class = "db.t3.micro"`, `storage_encrypted = false`, `storage_encrypted = true`},
	{"aws_db_instance", motoDatabase + `; region = "eu-west-2"`, `instance_class = "db.t3.micro"`, `instance_class = "db.t3.small"`}, // moto has room for one in a region
	{"aws_db_parameter_group", `name = "NAME"`, `family = "postgres15"`, `family = "postgres16"`},
	{"aws_dynamodb_table", motoTable, `hash_key = "a"; attribute {; name = "a"; type = "S"; }`, `hash_key = "b"; attribute {; name = "b"; type = "S"; }`},
	{"aws_dynamodb_table", motoTable + `; hash_key = "a"; attribute {; name = "a"; type = "S"; }`, ``, `deletion_protection_enabled = true`},
	{"aws_sqs_queue", `name = "NAME"`, ``, `delay_seconds = 5`},
	{"aws_sqs_queue", ``, `name = "NAME"`, `name = "NAME.fifo"; fifo_queue = true`},
	{"aws_sns_topic", `name = "NAME"`, ``, `display_name = "b"`},
	{"aws_sns_topic", `name = "NAME"`, ``, `region = "eu-west-2"`},
	{"aws_kms_key", ``, `description = "a"`, `description = "b"`},
	{"aws_kms_key", ``, ``, `customer_master_key_spec = "RSA_2048"`},
	{"aws_ssm_parameter", `name = "NAME"; type = "String"`, `value = "a"`, `value = "b"`},
	{"aws_ssm_parameter", `type = "String"; value = "a"`, `name = "NAME-a"`, `name = "NAME-b"`},
	{"aws_secretsmanager_secret", `name = "NAME"`, ``, `description = "b"`},
	{"aws_cloudwatch_log_group", `name = "NAME"`, `retention_in_days = 7`, `retention_in_days = 14`},
	{"aws_cloudwatch_log_group", ``, `name = "NAME"`, `name_prefix = "NAME-new"`},
	{"aws_cloudwatch_event_rule", `name = "NAME"`, `schedule_expression = "rate(1 hour)"`, `schedule_expression = "rate(2 hours)"`},
	{"aws_ecr_repository", `name = "NAME"`, ``, `image_tag_mutability = "IMMUTABLE"`},
	{"aws_ecr_repository", `name = "NAME"`, ``, `encryption_configuration { encryption_type = "KMS" }`},
	{"aws_ecs_cluster", ``, `name = "NAME-a"`, `name = "NAME-b"`},
	{"aws_ecs_task_definition", `family = "NAME"`, `container_definitions = local.containers`, `container_definitions = replace(local.containers, "app:1", "app:2")`},
	{"aws_lb_target_group", `name = "NAME"; protocol = "HTTP"; vpc_id = aws_vpc.base.id`, `port = 80`, `port = 8080`},
	{"aws_lb_target_group", `name = "NAME"; protocol = "HTTP"; vpc_id = aws_vpc.base.id; port = 80`, ``, `deregistration_delay = 10`},
	{"aws_acm_certificate", `validation_method = "DNS"`, `domain_name = "a.example.test"`, `domain_name = "b.example.test"`},
	{"aws_acm_certificate", `validation_method = "DNS"; domain_name = "c.example.test"`, ``, `tags = { a = "1" }`},
}

const motoBase = `
provider "aws" {
  region            = "eu-west-1"
  s3_use_path_style = true
}
locals {
  trust      = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
  read       = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
  containers = jsonencode([{ name = "app", image = "app:1", memory = 64 }])
}
resource "aws_vpc" "base" { cidr_block = "10.0.0.0/16" }
resource "aws_vpc" "other" { cidr_block = "10.9.0.0/16" }
resource "aws_security_group" "base" { vpc_id = aws_vpc.base.id }
resource "aws_s3_bucket" "base" { bucket = "base" }
resource "aws_subnet" "base" {
  vpc_id     = aws_vpc.base.id
  cidr_block = "10.0.0.0/24"
}
`

func awsChangesModule(changed bool) map[string]string {
	text := motoBase
	for i, c := range awsChanges {
		arguments := map[bool]string{false: c.before, true: c.after}[changed]
		body := strings.NewReplacer("NAME", fmt.Sprint("case", i), ";", "\n").Replace(c.always + ";" + arguments)
		text += fmt.Sprintf("resource %q \"case%d\" {\n%s\n}\n", c.typ, i, body)
	}
	return map[string]string{"main.tf": text}
}

// With -v this prints each change, with the action on moto and the mock's.
func TestMockedPlansAgreeWithTheRealProviderOnMoto(t *testing.T) {
	t.Parallel()
	moto := testenv.StartMoto(t)

	// The objects end with the server, so this does not wait for a destroy.
	cfg := tfrunner.Config{Dir: testenv.Files(t, awsChangesModule(false)), Env: moto.Env(), Parallelism: len(awsChanges)}
	first := newOpen(t, cfg)
	mustDeploy(t, first)
	require.NoError(t, first.Close())
	testenv.Write(t, cfg.Dir, awsChangesModule(true))
	onMoto := mustPlan(t, newOpen(t, cfg))

	r := newSandbox(t, tfrunner.Config{Dir: testenv.Files(t, awsChangesModule(false)), Mocks: []tfrunner.Mock{{Provider: "aws"}}})
	mustDeploy(t, r)
	require.NoError(t, r.SetModule(t.Context(), tfrunner.Module{Dir: testenv.Files(t, awsChangesModule(true))}))
	mocked := mustPlan(t, r)

	guesses, types := 0, map[string]bool{}
	for i, c := range awsChanges {
		address := fmt.Sprintf("%s.case%d", c.typ, i)
		want, got := mustChange(t, onMoto, address), mustChange(t, mocked, address)
		t.Logf("| %s | %s -> %s | %s | %s | %s", c.typ, c.before, c.after, want.Action, got.Action, got.Guess)
		if types[c.typ] = true; got.Guess != "" {
			guesses++
		} else {
			assert.Equal(t, want.Action, got.Action, "%s\non moto: %v\nmocked: %v", address, want.Diff(), got.Diff())
		}
	}
	assert.GreaterOrEqual(t, len(types), 20)
	assert.LessOrEqual(t, guesses, len(awsChanges)/20)
	_, err := r.Apply(t.Context(), mocked)
	require.NoError(t, err)
	assert.Empty(t, mustPlan(t, r).Changes())
}
