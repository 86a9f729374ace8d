# profile.go explains each setting. A type needs no id here if its resource identity or its name gives one.

# Storage

type "aws_s3_(bucket_object|object|object_copy)" {
  id    = self.key
  names = ["bucket"]
}
type "aws_s3_bucket_(analytics_configuration|intelligent_tiering_configuration|inventory|metric)" { id = "${self.bucket}:${self.name}" }
type "aws_s3_bucket(_.*)?" { id = self.bucket }
type "aws_ssm_parameter" { id = self.name }
type "aws_backup_vault_notifications" { id = self.backup_vault_name }
type "aws_secretsmanager_secret" { id = self.name }
type "aws_secretsmanager_secret_version" {
  takes_over = true
  parents    = { aws_secretsmanager_secret = self.secret_id }
}

# Messages and logs

type "aws_sns_topic" {
  id = format("arn:%s:sns:%s:%s:%s", data("aws_partition", {}).partition, try(self.region, data("aws_region", {}).name), data("aws_caller_identity", {}).account_id, self.name)
}
type "aws_sns_topic_(policy|data_protection_policy)" { id = self.arn }
type "aws_sns_topic_subscription" { # nothing can find one, but it is new if its topic is, or its endpoint, or the API with that host
  takes_over = true
  parents    = { for name in distinct(concat([self.topic_arn, self.endpoint], try(regex("^https?://([\\w-]+)", self.endpoint), []))) : name => name }
}
type "aws_sqs_queue" { id = data("aws_sqs_queue", { name = self.name }).url } # a read waits long for a queue that is missing
type "aws_sqs_queue_.*" { id = self.queue_url }
type "aws_cloudwatch_log_group" { id = self.name }
type "aws_cloudwatch_log_resource_policy" { id = self.policy_name }
type "aws_cloudwatch_event_rule" { id = "${coalesce(self.event_bus_name, "default")}/${self.name}" }
type "aws_cloudwatch_event_target" {
  id    = "${self.rule}-${self.target_id}"
  names = ["event_bus_name"]
}
type "aws_cloudwatch_event_bus_policy" { id = coalesce(self.event_bus_name, "default") }
type "aws_cloudwatch_event_permission" { id = "${coalesce(self.event_bus_name, "default")}/${self.statement_id}" }
type "aws_ses_identity_policy" { id = "${self.identity}|${self.name}" }
type "aws_ses_(domain_dkim|domain_mail_from|identity_notification_topic)" {
  parents = { aws_ses_domain_identity = try(self.domain, self.identity), aws_ses_email_identity = try(self.identity, null) }
}

# IAM

type "aws_iam_(role|user|group)" { id = self.name }
type "aws_iam_(role|user|group)_policy" { id = "${try(self.role, self.user, self.group)}:${self.name}" }
type "aws_iam_(role|user|group)_policy_attachment" { id = "${try(self.role, self.user, self.group)}/${self.policy_arn}" }
type "aws_iam_policy" {
  id = "arn:${data("aws_partition", {}).partition}:iam::${data("aws_caller_identity", {}).account_id}:policy${self.path}${self.name}"
}
type "aws_iam_policy_attachment" {
  id      = self.policy_arn
  parts   = ["roles", "users", "groups"]
  parents = { aws_iam_policy = self.policy_arn }
}
type "aws_iam_user_group_membership" {
  id    = self.user
  parts = ["groups"]
}
type "aws_iam_group_membership" {
  id    = self.group
  parts = ["users"]
}

# Computing and networks

type "aws_ecs_cluster" { id = self.name }
type "aws_sfn_state_machine" {
  id = format("arn:%s:states:%s:%s:stateMachine:%s", data("aws_partition", {}).partition, try(self.region, data("aws_region", {}).name), data("aws_caller_identity", {}).account_id, self.name)
}
type "aws_lambda_function_event_invoke_config" { id = join(":", compact([self.function_name, self.qualifier])) }
type "aws_lambda_provisioned_concurrency_config" { id = "${self.function_name},${self.qualifier}" }
type "aws_a?lb_listener_certificate" { id = "${self.listener_arn}_${self.certificate_arn}" }
type "aws_wafv2_web_acl_association" { # it replaces any other web ACL
  takes_over = true
  parents    = { resource = self.resource_arn }
}
type "aws_appautoscaling_target" {
  id    = self.resource_id
  names = ["scalable_dimension", "service_namespace"]
}
type "aws_(ec2|ecs|dynamodb|secretsmanager|transfer)_tag" { id = "${try(self.resource_id, self.resource_arn, self.secret_id)},${self.key}" }
type "aws_autoscaling_group_tag" { id = "${self.autoscaling_group_name},${self.tag[0].key}" }
type "aws_route53_record" { id = join("_", compact([self.zone_id, lower(self.name), self.type, self.set_identifier])) }
type "aws_config_configuration_recorder_status" { parents = { aws_config_configuration_recorder = self.name } }
type "aws_(acm_certificate_validation|ses_domain_identity_verification|lambda_invocation|kms_ciphertext)" { skip = true }

type "aws_(eks|rds|docdb|redshift)_cluster" { serves = ["endpoint"] }
type "aws_db_instance" { serves = ["address", "endpoint"] }

# Creates that succeed on an object that exists

type "aws_s3_(object|object_copy|bucket_.*)|aws_(sns_topic|sqs_queue)(_.*)?|aws_ecs_cluster|aws_sfn_state_machine" { upsert = true }
type "aws_iam_(role|user|group)_policy(_attachment)?|aws_ecr_(lifecycle|repository)_policy|aws_appautoscaling_target" { upsert = true }
type "aws_cloudwatch_(event_(rule|target|bus_policy)|(metric|composite)_alarm|dashboard|log_(resource_policy|(metric|subscription)_filter))" { upsert = true }

# What exists before its create, or replaces all of its kind

type "aws_default_.*|aws_main_route_table_association|aws_.*_exclusive" { takes_over = true }
type "aws_default_(vpc|subnet|vpc_dhcp_options)" { id = null }
type "aws_default_security_group|aws_main_route_table_association" {
  id      = null
  parents = { aws_vpc = self.vpc_id }
}

# Settings of a whole account or region. Those with an id can be absent.

type "aws_(iam_account_(alias|password_policy)|s3_account_public_access_block|ecr_registry_policy)" {
  takes_over = true
  id         = data("aws_caller_identity", {}).account_id
}
type "aws_(account_(primary_contact|region)|api_gateway_account|backup_(global|region)_settings|(ecr|ecs)_account_setting(_default)?)" {
  takes_over = true
  id         = null
}
type "aws_(ebs_(default_kms_key|encryption_by_default|snapshot_block_public_access)|ec2_(allowed_images_settings|default_credit_specification|image_block_public_access|instance_metadata_defaults|serial_console_access))" {
  takes_over = true
  id         = null
}
type "aws_(ecr_(registry_scanning|replication)_configuration|emr_block_public_access_configuration|glue_(data_catalog_encryption_settings|resource_policy)|iam_security_token_service_preferences|lakeformation_data_lake_settings)" {
  takes_over = true
  id         = null
}
type "aws_(ses_active_receipt_rule_set|sesv2_account_.*|sns_sms_preferences|ssm_(default_patch_baseline|service_setting)|vpc_block_public_access_options|xray_encryption_config)" {
  takes_over = true
  id         = null
}
