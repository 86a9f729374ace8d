sources = ["hashicorp/aws"]

keep     = ["default_tags", "ignore_tags", "skip_region_validation"]
from_env = { region = ["AWS_REGION", "AWS_DEFAULT_REGION"] }
defaults = { region = "us-east-1" }

set = {
  access_key                  = "mock"
  secret_key                  = "mock"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  max_retries                 = 1
}

keep_env = ["TF_AWS_DEFAULT_TAGS_.*", "TF_AWS_IGNORE_TAGS_.*"]

endpoints = [for service in ["DYNAMODB", "EC2", "KINESIS", "SFN"] : "AWS_ENDPOINT_URL_${service}"]

pages = [
  # A table is read only for indexes that other resources have added to it.
  ["/ DynamoDB_\\d+\\.DescribeTable ", "{}"],
  ["/ Kinesis_\\d+\\.DescribeLimits ", jsonencode({ OpenShardCount = 0, ShardLimit = 1000000, OnDemandStreamCount = 0, OnDemandStreamCountLimit = 1000000 })],
  ["/ AWSStepFunctions\\.ValidateStateMachineDefinition ", jsonencode({ result = "OK", diagnostics = [] })],

  # An instance is replaced if its new type has another architecture. A "g" after the generation stands for Graviton.
  [
    "/  Action=DescribeInstanceTypes&InstanceType\\.1=(a1|[a-z]+\\d+g[a-z]*)\\.",
    "<r><instanceTypeSet><item><instanceType>any-arm64</instanceType><processorInfo><supportedArchitectures><item>arm64</item></supportedArchitectures></processorInfo></item></instanceTypeSet></r>",
  ],
  [
    "/  Action=DescribeInstanceTypes&InstanceType\\.1=([a-z]{1,2}|hpc|inf|trn)\\d+[a-fh-z-]*\\.",
    "<r><instanceTypeSet><item><instanceType>any-x86_64</instanceType><processorInfo><supportedArchitectures><item>x86_64</item></supportedArchitectures></processorInfo></item></instanceTypeSet></r>",
  ],
]

offline = [
  "aws_(iam|ecr_lifecycle|cloudwatch_log_data_protection|networkmanager_core_network|route53_traffic)_policy_document",
  "aws_(arn|default_tags|partition|region|service|service_principal|sagemaker_prebuilt_ecr_image)",
  "aws_(billing|cloudtrail|elb|redshift)_service_account",
  "aws_((apprunner|elb|lb)_hosted_zone_id|elastic_beanstalk_hosted_zone|cloudfront_log_delivery_canonical_user_id)",
]

unselective = ["\\.(most_recent|with_decryption)"]

# The pairs are a partition and its domain, by the start of a region's name.
values = zipmap(["partition", "dns_suffix"], lookup({
  cn      = ["aws-cn", "amazonaws.com.cn"]
  eusc    = ["aws-eusc", "amazonaws.eu"]
  us-gov  = ["aws-us-gov", "amazonaws.com"]
  us-iso  = ["aws-iso", "c2s.ic.gov"]
  us-isob = ["aws-iso-b", "sc2s.sgov.gov"]
  eu-isoe = ["aws-iso-e", "cloud.adc-e.uk"]
  us-isof = ["aws-iso-f", "csp.hci.ic.gov"]
}, regex("^[a-z]*(?:-gov|-iso[a-z]?)?", region), ["aws", "amazonaws.com"]))

assigned = [
  "aws_(vpc|subnet)\\.cidr_block",
  "aws_eks_cluster\\.kubernetes_network_config\\.(service_ipv4_cidr|ip_family)",
  "\\.(db_subnet_group|parameter_group|subnet_group|option_group)_name",
]

unset = ["aws_vpc\\.enable_(dns_hostnames|network_address_usage_metrics)", "aws_lambda_(function|layer_version)\\.source_code_hash"]

null = ["aws_security_group_rule\\.source_security_group_id"]

absent = [
  "aws_s3_bucket\\.(logging|website|replication_configuration|object_lock_configuration)",
  "aws_instance\\.(instance_market_options|primary_network_interface)",
  "aws_dynamodb_table\\.(server_side_encryption|warm_throughput)",
]

exact = [
  # IAM
  ["aws_iam_(role|user|group|instance_profile)\\.id", "{name}"],
  ["aws_iam_(role|user|group|policy|instance_profile)\\.arn", "arn:{partition}:iam::{account}:{@kind}{path|=/}{name}"],
  ["aws_iam_(policy|openid_connect_provider|saml_provider)\\.id", "{arn}"],
  ["aws_iam_openid_connect_provider\\.arn", "arn:{partition}:iam::{account}:oidc-provider/{url!^https://}"],
  ["aws_iam_saml_provider\\.arn", "arn:{partition}:iam::{account}:saml-provider/{name}"],
  ["aws_caller_identity\\.id", "{account}"],
  ["aws_caller_identity\\.arn", "arn:{partition}:iam::{account}:user/{@token}"],
  ["aws_iam_session_context\\.issuer_arn", "{arn}"],
  ["aws_availability_zones\\.id", "{region}"],

  # Storage and databases
  ["aws_s3_bucket\\.id|aws_s3_bucket_(policy|versioning|public_access_block|ownership_controls)\\.id", "{bucket}"],
  ["aws_s3_bucket\\.arn", "arn:{partition}:s3:::{bucket}"],
  ["aws_s3_bucket\\.bucket_domain_name", "{bucket}.s3.{dns_suffix}"],
  ["aws_s3_bucket\\.bucket_regional_domain_name", "{bucket}.s3.{region}.{dns_suffix}"],
  ["aws_s3_bucket\\.bucket_region", "{region}"],
  ["aws_s3_object\\.arn", "arn:{partition}:s3:::{bucket}/{key}"],
  ["aws_dynamodb_table\\.arn", "arn:{partition}:dynamodb:{region}:{account}:table/{name}"],
  ["aws_db_instance\\.arn", "arn:{partition}:rds:{region}:{account}:db:{identifier|db_instance_identifier}"],
  ["aws_db_instance\\.address", "{identifier|db_instance_identifier}.{@token}.{region}.rds.{dns_suffix}"],
  ["aws_db_instance\\.endpoint", "{address}:{port|=1}"],
  ["aws_db_subnet_group\\.arn", "arn:{partition}:rds:{region}:{account}:subgrp:{name}"],
  ["aws_db_parameter_group\\.arn", "arn:{partition}:rds:{region}:{account}:pg:{name}"],
  ["aws_db_option_group\\.arn", "arn:{partition}:rds:{region}:{account}:og:{name}"],
  ["aws_rds_cluster\\.arn", "arn:{partition}:rds:{region}:{account}:cluster:{cluster_identifier}"],
  ["aws_rds_cluster\\.id", "{cluster_identifier}"],
  ["aws_ecr_repository\\.arn", "arn:{partition}:ecr:{region}:{account}:repository/{name}"],
  ["aws_ecr_repository\\.repository_url", "{account}.dkr.ecr.{region}.{dns_suffix}/{name}"],
  ["aws_efs_file_system\\.arn", "arn:{partition}:elasticfilesystem:{region}:{account}:file-system/{id}"],

  # Messages, logs, keys and secrets
  ["aws_(sns_topic|sqs_queue)\\.arn", "arn:{partition}:{@service}:{region}:{account}:{name}"],
  ["aws_sqs_queue\\.(id|url)", "https://sqs.{region}.{dns_suffix}/{account}/{name}"],
  ["aws_kinesis_stream\\.arn", "arn:{partition}:kinesis:{region}:{account}:stream/{name}"],
  ["aws_cloudwatch_log_group\\.arn", "arn:{partition}:logs:{region}:{account}:log-group:{name}"],
  ["aws_cloudwatch_event_rule\\.arn", "arn:{partition}:events:{region}:{account}:rule/{event_bus_name!^(.*:event-bus/)?(default$)?}/{name}"],
  ["aws_cloudwatch_event_rule\\.arn", "arn:{partition}:events:{region}:{account}:rule/{name}"],
  ["aws_cloudwatch_event_rule\\.id", "{event_bus_name!^default$}/{name}"],
  ["aws_cloudwatch_event_bus\\.arn", "arn:{partition}:events:{region}:{account}:event-bus/{name}"],
  ["aws_cloudwatch_metric_alarm\\.arn", "arn:{partition}:cloudwatch:{region}:{account}:alarm:{alarm_name}"],
  ["aws_kms_key\\.id", "{@uuid}"],
  ["aws_kms_key\\.key_id", "{id}"],
  ["aws_kms_key\\.arn", "arn:{partition}:kms:{region}:{account}:key/{id}"],
  ["aws_kms_alias\\.arn", "arn:{partition}:kms:{region}:{account}:{name}"],
  ["aws_secretsmanager_secret\\.arn", "arn:{partition}:secretsmanager:{region}:{account}:secret:{name}-{@token}"],
  ["aws_ssm_parameter\\.arn", "arn:{partition}:ssm:{region}:{account}:parameter/{name!^/}"],
  ["aws_acm_certificate\\.arn", "arn:{partition}:acm:{region}:{account}:certificate/{@uuid}"],

  # Computing
  ["aws_lambda_function\\.id", "{function_name}"],
  ["aws_lambda_function\\.arn", "arn:{partition}:lambda:{region}:{account}:function:{function_name}"],
  ["aws_lambda_function\\.invoke_arn", "arn:{partition}:apigateway:{region}:lambda:path/2015-03-31/functions/{arn}/invocations"],
  ["aws_sfn_state_machine\\.arn", "arn:{partition}:states:{region}:{account}:stateMachine:{name}"],
  ["aws_(eks|ecs)_cluster\\.arn", "arn:{partition}:{@service}:{region}:{account}:cluster/{name|cluster_name}"],
  ["aws_ecs_task_definition\\.arn", "arn:{partition}:ecs:{region}:{account}:task-definition/{family}:{@one}"],

  # Networks
  ["aws_vpc\\.ipv6_cidr_block", "{?assign_generated_ipv6_cidr_block|ipv6_ipam_pool_id}2001:db8:0:{@byte}00::/56"],
  ["aws_a?lb\\.arn", "arn:{partition}:elasticloadbalancing:{region}:{account}:loadbalancer/app/{name}/{@hex}"],
  ["aws_a?lb_target_group\\.arn", "arn:{partition}:elasticloadbalancing:{region}:{account}:targetgroup/{name}/{@hex}"],
  ["aws_a?lb_listener\\.arn", "arn:{partition}:elasticloadbalancing:{region}:{account}:listener/app/{@token}/{@hex}/{@hex}"],
  ["aws_route53_zone\\.zone_id", "{id}"],
  ["aws_route53_zone\\.arn", "arn:{partition}:route53:::hostedzone/{id}"],
  ["aws_cloudfront_distribution\\.arn", "arn:{partition}:cloudfront::{account}:distribution/{id}"],

  ["aws_(sns_topic|acm_certificate|secretsmanager_secret|ecs_cluster|sfn_state_machine|a?lb|a?lb_target_group|a?lb_listener)\\.id", "{arn}"],
  ["aws_(dynamodb_table|db_(subnet|parameter|option)_group|ecr_repository|cloudwatch_log_group|ssm_parameter|kms_alias|eks_cluster|cloudwatch_event_(bus|rule))\\.id", "{name}"],
]

forms = [
  ["^aws_(default_)?vpc\\.id|^aws_vpcs\\.ids|[._]vpc_ids?", "vpc-{@hex}"],
  ["^aws_(default_)?subnet\\.id|^aws_subnets\\.ids|[._]subnet_ids?", "subnet-{@hex}"],
  ["^aws_(default_)?security_group\\.id|^aws_security_groups\\.ids|[._]security_group_ids?", "sg-{@hex}"],
  ["^aws_(default_)?route_table\\.id|[._]route_table_ids?", "rtb-{@hex}"],
  ["^aws_(default_)?network_acl\\.id|[._]network_acl_ids?", "acl-{@hex}"],
  ["^aws_network_interface\\.id|[._]network_interface_ids?", "eni-{@hex}"],
  ["^aws_ami\\.(id|image_id)", "ami-{@hex}"],
  ["^aws_instance\\.id", "i-{@hex}"],
  ["^aws_ebs_volume\\.id|\\.volume_id", "vol-{@hex}"],
  ["^aws_internet_gateway\\.id", "igw-{@hex}"],
  ["^aws_nat_gateway\\.id", "nat-{@hex}"],
  ["^aws_eip\\.(id|allocation_id)", "eipalloc-{@hex}"],
  ["^aws_launch_template\\.id", "lt-{@hex}"],
  ["^aws_vpc_endpoint\\.id", "vpce-{@hex}"],
  ["^aws_ec2_transit_gateway\\.id", "tgw-{@hex}"],
  ["^aws_efs_file_system\\.id", "fs-{@hex}"],
  ["^aws_ebs_volume\\.arn", "arn:{partition}:ec2:{region}:{account}:volume/{id}"],
  ["^aws_ami\\.arn", "arn:{partition}:ec2:{region}::image/{id}"],
  [
    "^aws_(vpc|subnet|security_group|route_table|network_acl|network_interface|instance|internet_gateway|launch_template|vpc_endpoint)\\.arn",
    "arn:{partition}:ec2:{region}:{account}:{@type}/{id}",
  ],
  ["[._]role_arns?|^aws_iam_roles\\.arns", "arn:{partition}:iam::{account}:role/{@token}"],
  ["[._](kms_key|key|kms)_arns?", "arn:{partition}:kms:{region}:{account}:key/{@uuid}"],
  ["[._]secret_arns?", "arn:{partition}:secretsmanager:{region}:{account}:secret:{@token}"],
  ["^aws_iam_\\w+\\.arn", "arn:{partition}:iam::{account}:{@kind}/{name|@token}"],
  ["^\\w+\\.arn", "arn:{partition}:{@service}:{region}:{account}:{@kind}/{name|@token}"],
  ["\\.resource_record_name", "_{@token}.invalid."],
  ["\\.ip_family", "ipv4"],
  ["\\.resource_record_type", "CNAME"],
]
