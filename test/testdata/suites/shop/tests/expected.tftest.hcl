run "short_name" {
  command = plan
  variables {
    name = "x"
  }
  expect_failures = [var.name]
}

run "open_port" {
  command = plan
  variables {
    name  = "expected"
    ports = [22]
  }
  expect_failures = [check.closed]
}

run "nothing_fails" {
  command = plan
  variables {
    name = "expected"
  }
  expect_failures = [var.name]
}
