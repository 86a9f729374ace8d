run "named_after_the_environment" {
  variables {
    env = "ci"
  }
  assert {
    condition     = terraform_data.network.output == "net-ci"
    error_message = "The network has the wrong name."
  }
}

run "unknown_environment" {
  command = plan
  variables {
    env = "staging"
  }
  expect_failures = [var.env]
}
