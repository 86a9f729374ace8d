# The second is huawei.com/provider/huaweicloud, as the Resource Formation Service names it.
sources = ["huaweicloud/huaweicloud", "provider/huaweicloud"]

keep     = ["default_tags", "ignore_tags", "enterprise_project_id", "enable_force_new"]
from_env = { region = ["HW_REGION_NAME"], enterprise_project_id = ["HW_ENTERPRISE_PROJECT_ID"] }
defaults = { region = "cn-north-4" }

# Given both ids, the provider looks up neither.
set = {
  access_key              = "mock"
  secret_key              = "mock"
  project_id              = "00000000000000000000000000000000"
  domain_id               = "00000000000000000000000000000000"
  max_retries             = 0
  skip_check_upgrade      = true
  skip_check_website_type = true
}

exact = [["huaweicloud_obs_bucket\\.id", "{bucket}"]]

forms = [["\\.ids?", "{@uuid}"]]
