# What holds for every provider, after its own profile. profile.go explains each setting.

keep = ["region", "project"]

values = {
  partition = "aws"
}

made_up = {
  account = "123456789012"
}

unselective = ["\\.timeouts"]

mirrors = { kubernetes_manifest = ["object", "manifest"] }

assigned = [
  "\\.(id|arn|name|bucket|identifier|cluster_identifier|port|region|zone|location|project|project_id)",
  "\\.(availability_zones?|vpc_id|subnet_id|network|subnetwork|private_ip|ip_address|address|etag)",
  "\\.((database|default|engine|kubernetes|master|node)_)?version",
  "[._](account|catalog|client|object|principal|subscription|tenant)_id",
]

unset = ["\\.(name|bucket|identifier|cluster_identifier)_prefix"]

forms = [
  ["[._]arns?", "arn:{partition}:{@service}:{region|=us-east-1}:{account}:{@kind}/{@token}"],
  ["[._](json|policy)", "{\"Id\":\"{@token}\"}"],
  ["[._]ipv6_cidr(_block)?s?", "2001:db8:0:{@byte}00::/56"],
  ["[._]cidr(_block|_range)?s?", "10.{@number}.0.0/16"],
  ["[._]ipv6(_address(es)?)?", "2001:db8::{@byte}"],
  ["[._]ip(v4)?(_address(es)?|s)?", "192.0.2.{@number}"],
  ["[._](url|uri|endpoint|issuer)", "https://{@token}.invalid"],
  ["base64|\\.data|\\.cluster_ca_certificate", "{@base64}"],
  ["[._](at|date|time|timestamp|rfc3339)", "2020-01-01T00:00:00Z"],
  ["[._](account|owner)_id", "{account}"],
  ["\\.region", "{region|=us-east-1}"],
  ["[._]availability_zones?|_zones\\.names", "{region|=us-east-1}{@letter}"],
]
