override_data {
  target = data.terraform_remote_state.net
  values = { outputs = { vpc = "vpc-1" } }
}
